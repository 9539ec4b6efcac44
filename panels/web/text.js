export const number = (value) => value.toLocaleString("en");
export const figure = (value) => String(Number(value.toPrecision(3)));
export const words = (name) => name.replaceAll("_", " ");
export const fileName = (path) => path.split(/[\\/]/).pop();
export const when = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function counted(count, noun) {
  if (count === 1) return `1 ${noun}`;
  const ending = /(s|x|ch)$/.test(noun) ? "es" : "s";
  return `${number(count)} ${noun}${ending}`;
}

export function inBase64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}
