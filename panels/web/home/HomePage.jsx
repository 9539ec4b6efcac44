import { React, mui, recoil, state } from "../app.js";
import { isOver, recentJobs } from "../jobs.jsx";
import { JobsButton } from "../JobsButton.jsx";
import { Icon } from "../parts/Icon.jsx";
import { Columns, Muted, PLAIN_BUTTONS, Row, Section } from "../parts/layout.jsx";
import { useAnswer, useAskAgain } from "../server.js";
import { StepDialog } from "../steps/StepDialog.jsx";
import { DropZone, useDropsAnywhere } from "../upload/DropZone.jsx";
import { datasetNamesIn } from "./DatasetField.jsx";
import { DownloadLink } from "./DownloadLink.jsx";
import { useHome } from "./pages.js";
import { Projects } from "./Projects.jsx";
import { RequestBox } from "./RequestBox.jsx";

const { Alert, Box, Button, IconButton, LinearProgress, Stack, Typography } = mui;
const PAGE_WIDTH = { width: "100%", maxWidth: 1180, mx: "auto", px: 3, boxSizing: "border-box" };
const GLOW = "radial-gradient(60rem 22rem at 50% -6rem, #ff6d041f, transparent)";

export function HomePage() {
  const { data: home, problem } = useHome();
  useDropsAnywhere();
  useAskAfterJobs();
  React.useEffect(() => {
    document.title = "AgenticVision";
  }, []);

  return (
    <Box
      data-cy="agv-home"
      sx={{
        position: "fixed",
        inset: 0,
        overflow: "hidden auto",
        fontWeight: 400,
        color: "text.primary",
        bgcolor: "background.level2",
        backgroundImage: GLOW,
        ...PLAIN_BUTTONS,
      }}
    >
      <Header />
      <StepDialog />
      <Stack component="main" spacing={3} useFlexGap sx={{ ...PAGE_WIDTH, pb: 5 }}>
        {problem && <Alert severity="error">{problem}</Alert>}
        {!home && !problem && <LinearProgress />}
        {home && (
          <>
            <MissingDataset names={datasetNamesIn(home)} />
            <Columns least={400} gap={2}>
              <DropZone />
              <RequestBox home={home} />
            </Columns>
            <Projects home={home} />
            <Exports exports={home.exports} />
          </>
        )}
      </Stack>
    </Box>
  );
}

// Whoever started it, a job may have made a dataset, an export or a backup.
function useAskAfterJobs() {
  const askAgain = useAskAgain();
  const ended = recoil.useRecoilValue(recentJobs).filter(isOver);
  React.useEffect(askAgain, [ended.map(({ id }) => id).join()]);
}

// A link to a dataset that is not there ends on the home page.
function MissingDataset({ names }) {
  const [{ name: address }] = performance.getEntriesByType("navigation");
  const [, encoded] = new URL(address).pathname.match(/^\/datasets\/([^/]+)/) ?? [];
  const name = encoded && decodeURIComponent(encoded);
  if (!name || names.includes(name)) return null;
  return <Alert severity="info">There is no dataset called {name}.</Alert>;
}

function Header() {
  const { data: user } = useAnswer("header.account", {}, {});
  return (
    <Row component="header" sx={{ ...PAGE_WIDTH, py: 2 }}>
      <Icon name="restoration" sx={{ fontSize: 26, color: "primary.main" }} />
      <Typography component="h1" variant="h5" fontWeight={700} sx={{ mr: "auto" }}>
        AgenticVision
      </Typography>
      <JobsButton />
      <ThemeButton />
      {user && (
        <>
          <Muted noWrap sx={{ maxWidth: 240 }}>
            {user}
          </Muted>
          <Button size="small" href="/sign-out" sx={{ color: "text.secondary" }}>
            Sign out
          </Button>
        </>
      )}
    </Row>
  );
}

// Like FiftyOne's own, it tells both the theme and the App's state.
function ThemeButton() {
  const { mode, setMode } = mui.useColorScheme();
  const setTheme = recoil.useSetRecoilState(state.theme);
  const other = mode === "light" ? "dark" : "light";

  function change() {
    setMode(other);
    setTheme(other);
  }

  return (
    <IconButton title={other === "light" ? "Light mode" : "Dark mode"} onClick={change}>
      <Icon name="theme" sx={{ color: "text.secondary" }} />
    </IconButton>
  );
}

function Exports({ exports }) {
  if (!exports.length) return null;
  return (
    <Section data-cy="agv-exports" title="Latest exports and reports">
      <Columns least={340} gap={0.5} fill>
        {exports.map((download) => (
          <DownloadLink key={download.url} download={download} />
        ))}
      </Columns>
    </Section>
  );
}
