import { call } from "../server.js";
import { inBase64 } from "../text.js";

const REQUEST_BYTES = 4 * 1024 * 1024;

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

// Sends small files together and large ones in pieces. Returns where the server has put them.
export async function upload(files, onProgress, context) {
  const stamp = new Date().toISOString().slice(0, 10);
  const name = `upload-${stamp}-${Math.random().toString(36).slice(2, 10)}`;
  const total = files.reduce((sum, { file }) => sum + file.size, 0);
  let pieces = [];
  let heldBytes = 0;
  let sentBytes = 0;
  let source = null;

  async function send() {
    source = await call("upload.receive", { upload: name, pieces }, context);
    sentBytes += heldBytes;
    onProgress(sentBytes / Math.max(total, 1));
    pieces = [];
    heldBytes = 0;
  }

  for (const { name: path, file } of files) {
    for (let offset = 0; offset === 0 || offset < file.size; offset += REQUEST_BYTES) {
      const piece = file.slice(offset, offset + REQUEST_BYTES);
      pieces.push({ name: path, size: file.size, offset, data: await inBase64(piece) });
      heldBytes += piece.size;
      if (heldBytes >= REQUEST_BYTES) await send();
    }
  }
  if (pieces.length) await send();
  return source;
}
