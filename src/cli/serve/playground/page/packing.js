// Putting a card's JSON back into the PNG or the .charx archive that it came in.

const encoded = (text) => new TextEncoder().encode(text);
const asText = (bytes) => Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);

const CRC_TABLE = Array.from({ length: 256 }, (_, byte) => [...Array(8)].reduce((crc) => (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0), byte));
const crc32 = (bytes) => ~bytes.reduce((crc, byte) => CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8), -1) >>> 0;

function textChunk(keyword, json) {
  const body = encoded(`tEXt${keyword}\0${btoa(asText(json))}`);
  const chunk = new Uint8Array(body.length + 8);
  chunk.set(body, 4);
  viewOf(chunk).setUint32(0, body.length - 4);
  viewOf(chunk).setUint32(body.length + 4, crc32(body));
  return chunk;
}

/** Every chunk that held the card gets the new one. It is null if there is none. */
function inPng(bytes, json) {
  const parts = [bytes.subarray(0, 8)];
  let [at, hasCard, type] = [8, false, ""];
  while (type !== "IEND" && at + 12 <= bytes.length) {
    const end = at + 12 + viewOf(bytes).getUint32(at);
    type = asText(bytes.subarray(at + 4, at + 8));
    const keyword = ["tEXt", "zTXt", "iTXt"].includes(type) && /^(chara|ccv3)\0/i.exec(asText(bytes.subarray(at + 8, at + 14)))?.[1];
    parts.push(keyword ? textChunk(keyword, json) : bytes.subarray(at, end));
    [at, hasCard] = [end, hasCard || Boolean(keyword)];
  }
  return hasCard ? [...parts, bytes.subarray(at)] : null;
}

const [LOCAL, END] = [0x04034b50, 0x06054b50];

/** The entries of a ZIP archive's directory, each with its name, its record there, and all that the archive has for it. */
function entriesOf(archive, end) {
  const [view, entries] = [viewOf(archive), []];
  const directory = view.getUint32(end + 16, true);
  for (let at = directory; at < end; ) {
    const [name, extra, comment] = [28, 30, 32].map((field) => view.getUint16(at + field, true));
    const record = archive.slice(at, at + 46 + name + extra + comment);
    entries.push({ name: asText(record.subarray(46, 46 + name)), record, start: view.getUint32(at + 42, true) });
    at += record.length;
  }
  entries.sort((a, b) => a.start - b.start);
  return entries.map((entry, at) => ({ ...entry, parts: [archive.subarray(entry.start, entries[at + 1]?.start ?? directory)] }));
}

/** The other entries stay as they are, and so does any picture before the archive. The card is stored uncompressed. */
function inArchive(bytes, json) {
  const isAt = (signature) => (_, at) => bytes[at] === 0x50 && at + 4 <= bytes.length && viewOf(bytes).getUint32(at, true) === signature;
  const [first, last] = [bytes.findIndex(isAt(LOCAL)), bytes.findLastIndex(isAt(END))];
  const entries = entriesOf(bytes.subarray(first), last - first);
  const folders = ({ name }) => name.split(/[/\\]/).length;
  const [card] = entries.filter(({ name }) => /(^|[/\\])card\.json$/.test(name)).sort((a, b) => folders(a) - folders(b));
  const record = viewOf(card.record);
  record.setUint16(8, record.getUint16(8, true) & 0x800, true);
  record.setUint16(10, 0, true);
  [crc32(json), json.length, json.length].forEach((value, at) => record.setUint32(16 + 4 * at, value, true));
  // A local header repeats most of the record.
  const header = Uint8Array.of(0x50, 0x4b, 3, 4, ...card.record.subarray(6, 30), 0, 0, ...card.record.subarray(46, 46 + card.name.length));
  card.parts = [header, json];
  const size = (parts) => parts.reduce((sum, part) => sum + part.length, 0);
  let offset = 0;
  for (const entry of entries) {
    viewOf(entry.record).setUint32(42, offset, true);
    offset += size(entry.parts);
  }
  const [records, end] = [entries.map((entry) => entry.record), bytes.slice(last)];
  viewOf(end).setUint32(12, size(records), true);
  viewOf(end).setUint32(16, offset, true);
  return [bytes.subarray(0, first), ...entries.flatMap((entry) => entry.parts), ...records, end];
}

/** The parts of the new file. `original` is the old one, in base64. */
export function repacked(original, text) {
  const bytes = Uint8Array.from(atob(original), (character) => character.charCodeAt(0));
  return (asText(bytes.subarray(1, 4)) === "PNG" && inPng(bytes, encoded(text))) || inArchive(bytes, encoded(text));
}
