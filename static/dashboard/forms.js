// Conveniences for the dashboard's forms, each of which works without them.

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement)) return;
  if ("showPasswords" in target.dataset) {
    for (const field of target.form?.querySelectorAll("[autocomplete$=-password]") ?? []) {
      field.setAttribute("type", target.checked ? "text" : "password");
    }
  }
  if (target.dataset.mostBytes) {
    const tooLarge = (target.files?.[0]?.size ?? 0) > Number(target.dataset.mostBytes);
    target.setCustomValidity(tooLarge ? "This zip is larger than a study may be." : "");
    target.reportValidity();
  }
});

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLElement && "copy" in target.dataset && target.previousElementSibling)) return;
  getSelection()?.selectAllChildren(target.previousElementSibling);
  if (!isSecureContext) return; // there is no clipboard without HTTPS, and the text stays selected
  await navigator.clipboard.writeText(target.previousElementSibling.textContent ?? "");
  target.textContent = "Copied";
});

document.addEventListener("submit", ({ submitter }) => {
  if (submitter?.dataset.busy) submitter.textContent = submitter.dataset.busy;
});
