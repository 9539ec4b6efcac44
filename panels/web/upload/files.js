// Reads what is dropped or picked, and sends it to the server.
import { call } from "../server.js";
import { inBase64 } from "../text.js";

const REQUEST_BYTES = 4 * 1024 * 1024;
const LONGEST_TITLE = 50;

// The files of a drop, each with its path from what was dropped. Folders are walked.
export async function droppedFiles(transfer) {
  // Both are read now: the browser empties the transfer at the first await.
  const dropped = [...transfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = dropped.map(([entry, file]) =>
    entry ? filesIn(entry) : [{ name: file.name, file }],
  );
  return (await Promise.all(found)).flat();
}

export function pickedFiles(list) {
  return [...list].map((file) => ({ name: file.webkitRelativePath || file.name, file }));
}

async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ name: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const files = [];
  // A reader gives a hundred entries at a time.
  for (;;) {
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return files;
    const nested = await Promise.all(entries.map(filesIn));
    for (const found of nested) files.push(...found);
  }
}

// Sends small files together and large ones in pieces, so that neither side holds a whole file.
// Returns the `title` of what came, and the `source` on the server, whose name becomes the batch's.
export async function upload(arrived, onProgress, context) {
  const { title, root, files } = underOneName(arrived);
  const stamp = new Date().toISOString().slice(0, 10);
  const name = `upload-${stamp}-${Math.random().toString(36).slice(2, 10)}`;
  const total = files.reduce((sum, { file }) => sum + file.size, 0);
  let sentBytes = 0;
  let folder = null;

  // The next request is read while the last is on its way.
  const requests = requestsFor(files);
  let next = await requests.next();
  while (!next.done) {
    const { pieces, bytes } = next.value;
    const sending = call("upload.receive", { upload: name, pieces }, context);
    [folder, next] = await Promise.all([sending, requests.next()]);
    sentBytes += bytes;
    onProgress(sentBytes / Math.max(total, 1));
  }
  return { title, source: `${folder}/${root}` };
}

// A lone folder or archive has a name. Anything else goes into a folder named after the first file.
function underOneName(arrived) {
  const visible = arrived.filter(({ name }) => !/(^|\/)\./.test(name));
  const tops = [...new Set(visible.map(({ name }) => name.split("/")[0]))].sort();
  if (!tops.length) throw new Error("There are no files in what was dropped, or only hidden ones.");

  const [first] = tops;
  const isFolder = visible.some(({ name }) => name.startsWith(`${first}/`));
  const title = isFolder ? first : first.replace(/\.[^.]*$/, "");
  if (tops.length === 1 && (isFolder || /\.zip$/i.test(first))) {
    return { title, root: first, files: visible };
  }

  // With its suffix, or a photo called train.jpg would seem to lie in the folder of a split.
  const shortName = [...first].slice(0, LONGEST_TITLE).join("").replace(/[:\\]/g, "-");
  const root = tops.length === 1 ? shortName : `${shortName} and ${tops.length - 1} more`;
  const files = visible.map(({ name, file }) => ({ name: `${root}/${name}`, file }));
  return { title, root, files };
}

async function* requestsFor(files) {
  let request = { pieces: [], bytes: 0 };
  for (const { name, file } of files) {
    for (let offset = 0; offset === 0 || offset < file.size; offset += REQUEST_BYTES) {
      const piece = file.slice(offset, offset + REQUEST_BYTES);
      request.pieces.push({ name, size: file.size, offset, data: await inBase64(piece) });
      request.bytes += piece.size;
      if (request.bytes >= REQUEST_BYTES) {
        yield request;
        request = { pieces: [], bytes: 0 };
      }
    }
  }
  if (request.pieces.length) yield request;
}
