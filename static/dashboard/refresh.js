const SETTLE_MS = 600;

/**
 * Replaces elements with those of the same id at an address. Says whether it could.
 * @param {string} address
 * @param {string[]} ids
 */
export async function refresh(address, ids) {
  const reply = await fetch(address).catch(() => null);
  if (!reply?.ok) return false;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const id of ids) {
    const element = fresh.getElementById(id);
    if (element) document.getElementById(id)?.replaceWith(element);
  }
  return true;
}

/**
 * Updates the page for as long as it says that the scorer has yet to catch up.
 * @param {() => Promise<unknown>} update
 */
export async function settle(update) {
  for (let wait = SETTLE_MS; document.querySelector("[data-settling]"); wait = Math.min(wait * 1.5, 10_000)) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    await update();
  }
}
