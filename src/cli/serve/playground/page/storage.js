// Workspaces in the browser's IndexedDB. This is a stored format, which docs/playground.md describes: each member of a
// workspace is a record under `[workspace, member]`, so that a keystroke writes only what it changed.

const VERSION = 1;
const STORE = "members";

function result(request) {
  return new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));
}

let database;

/** It fails if the browser keeps nothing, or if what it has is of a later version. */
export async function open() {
  const request = indexedDB.open("hognose", VERSION);
  request.onupgradeneeded = () => request.result.createObjectStore(STORE);
  database = await result(request);
  // An open connection would keep a later version, in another tab, from upgrading.
  database.onversionchange = () => database.close();
}

/** The members that have been saved. */
export async function load(workspace) {
  if (!database) return {};
  const [store, range] = [database.transaction(STORE).objectStore(STORE), IDBKeyRange.bound([workspace], [workspace, []])];
  const [keys, values] = await Promise.all([result(store.getAllKeys(range)), result(store.getAll(range))]);
  return Object.fromEntries(keys.map(([, member], at) => [member, values[at]]));
}

export function save(workspace, members) {
  return new Promise((resolve, reject) => {
    if (!database) return resolve();
    const transaction = Object.assign(database.transaction(STORE, "readwrite"), { oncomplete: resolve, onabort: () => reject(transaction.error) });
    for (const [member, value] of Object.entries(members)) transaction.objectStore(STORE).put(value, [workspace, member]);
    // At once, so that leaving the page does not lose it.
    transaction.commit();
  });
}
