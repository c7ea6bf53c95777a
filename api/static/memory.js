// What the worker's page keeps between visits. With cookies blocked there is no localStorage, and
// the tab's own history carries it over a reload.

export function recall(key) {
  try {
    return history.state?.[key] ?? JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

export function remember(key, value) {
  history.replaceState({ [key]: value }, "");
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {}
}
