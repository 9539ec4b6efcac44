import { React, mui } from "../app.js";
import { Icon } from "../parts/Icon.jsx";
import { Muted } from "../parts/layout.jsx";
import { when } from "../text.js";

// A line of a list that is a link.
export const LINE = {
  justifyContent: "start",
  gap: 1,
  px: 0.75,
  py: 0.5,
  minWidth: 0,
  flex: "none",
  borderRadius: 1,
  "&:hover, &.Mui-focusVisible": { bgcolor: "action.hover" },
};

export function DownloadLink({ download: { name, url, made_at: madeAt } }) {
  return (
    <mui.ButtonBase href={url} download title={`Download ${name}`} sx={LINE}>
      <Icon name="download" sx={{ color: "primary.main" }} />
      <Muted color="text.primary" noWrap>
        {name}
      </Muted>
      <Muted variant="caption" sx={{ flex: "none" }}>
        {when(madeAt)}
      </Muted>
    </mui.ButtonBase>
  );
}
