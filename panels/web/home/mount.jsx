// Without a dataset, FiftyOne has no place for a plugin, so the home page is a React tree of its own.
import { React, recoil } from "../app.js";
import { HomePage } from "./HomePage.jsx";

const { ReactDOM, __foc__: components } = window;

// We show the home page and the empty dataset in place of FiftyOne's pages of Python code.
// Its header would stack our buttons, and has room for only two of them that way.
const STYLES = `
  div:has(> div > [data-cy=agv-go-home]) { display: flex; gap: 4px }
  #root:has(~ #agv-home),
  [data-cy=dataset-page] > .MuiStack-root:has(a[href*=dataset_creation]) { display: none }
`;

export function showHomeWithoutDataset() {
  const style = document.createElement("style");
  style.textContent = STYLES;
  document.head.append(style);
  // FiftyOne's advertisement would open over the home page, and take its clicks.
  localStorage.setItem("fiftyone-enterprise-tooltip-seen", "true");

  let close = null;
  document.addEventListener("page-change", () => {
    const isHome = Boolean(document.querySelector("[data-cy=index-page]"));
    if (isHome && !close) {
      close = open();
    } else if (!isHome && close) {
      close();
      close = null;
    }
  });
}

// Returns the function that closes it.
function open() {
  const container = document.createElement("div");
  container.id = "agv-home";
  document.body.append(container);

  const root = ReactDOM.createRoot(container);
  root.render(
    <recoil.RecoilRoot>
      <components.ThemeProvider>
        <React.Suspense>
          <HomePage />
        </React.Suspense>
      </components.ThemeProvider>
    </recoil.RecoilRoot>,
  );
  return () => {
    root.unmount();
    container.remove();
  };
}
