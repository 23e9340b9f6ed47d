// A key presses the control that names it in aria-keyshortcuts. An open dialog takes all keys for itself.
import { refresh, settle } from "./refresh.js";

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLInputElement) return;
  const dialog = document.querySelector(":popover-open");
  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (each) =>
      each.closest("[popover]") === dialog &&
      each.getAttribute("aria-keyshortcuts")?.toLowerCase() === event.key.toLowerCase(),
  );
  if (control instanceof HTMLElement) {
    event.preventDefault();
    // A key that is held down must not decide for one person after another.
    if (!event.repeat) control.click();
  } else if (/^\S$/u.test(event.key) && !event.repeat) {
    /** @type {HTMLElement | null | undefined} */ (dialog?.querySelector("[name=why]"))?.focus();
  }
});

settle(() => refresh(location.href, ["verdict"]));
