// The App's own copies of these libraries: a second React would break hooks and themes.
export const {
  React,
  recoil,
  __mui__: mui,
  __foo__: operators,
  __fop__: plugins,
  __fos__: state,
  __fosp__: spaces,
} = window;

export const PLUGIN = "@agenticvision/plugin";
