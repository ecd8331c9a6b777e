// Workspaces in the browser's IndexedDB. This is a stored format, which docs/playground.md describes. Each member of a
// workspace is a record under `[workspace, member]`, so that a keystroke writes only what it changed. Each entry of its
// history is one under `[workspace, number]`.

/** Each version added one of these, and changed nothing else. */
const STORES = ["members", "history"];

function result(request) {
  return new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));
}

let database;

/** It fails if the browser keeps nothing, or if what it has is of a later version. */
export async function open() {
  const request = indexedDB.open("hognose", STORES.length);
  request.onupgradeneeded = ({ oldVersion }) => STORES.slice(oldVersion).forEach((name) => request.result.createObjectStore(name));
  database = await result(request);
  // An open connection would keep a later version, in another tab, from upgrading.
  database.onversionchange = () => database.close();
}

/** The members that have been saved, and the entries of the history after the one of this number. */
export async function load(workspace, after) {
  if (!database) return { members: {}, entries: [] };
  const transaction = database.transaction(STORES);
  const [members, history] = STORES.map((name) => transaction.objectStore(name));
  const [all, newer] = [IDBKeyRange.bound([workspace], [workspace, []]), IDBKeyRange.bound([workspace, after + 1], [workspace, []])];
  const [keys, values, entries] = await Promise.all([members.getAllKeys(all), members.getAll(all), history.getAll(newer)].map(result));
  return { members: Object.fromEntries(keys.map(([, member], at) => [member, values[at]])), entries };
}

/**
 * Saves all of it or none, and drops the entries before the number `first`. It fails with a `ConstraintError` if another
 * tab has used the number of an entry, and so has saved work that this tab has not seen.
 */
export function save(workspace, { members, entries }, first) {
  return new Promise((resolve, reject) => {
    if (!database) return resolve();
    const transaction = database.transaction(STORES, "readwrite");
    Object.assign(transaction, { oncomplete: resolve, onabort: () => reject(transaction.error) });
    const history = transaction.objectStore("history");
    for (const entry of entries) history.add(entry, [workspace, entry.number]);
    history.delete(IDBKeyRange.bound([workspace], [workspace, first - 1]));
    for (const [member, value] of Object.entries(members)) transaction.objectStore("members").put(value, [workspace, member]);
    // At once, so that leaving the page does not lose it.
    transaction.commit();
  });
}
