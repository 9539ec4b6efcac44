// Says what an upload holds, with its cameras and times, before it is added.
import { React, mui } from "../app.js";
import { Muted } from "../parts/layout.jsx";
import { useAnswer } from "../server.js";
import { fileName } from "../text.js";

const { Alert, Typography } = mui;
const PROBLEMS_SHOWN = 3;
const TYPING_PAUSE_MS = 400;

export function Contents({ source, fps, pattern, timezone, videoFields, captureFields }) {
  const typed = { pattern: useAfterPause(pattern), timezone: useAfterPause(timezone) };
  const { data, problem } = useAnswer("upload.preview", { source, fps, ...typed }, {});

  // A field stays while its value is refused.
  const hadVideos = React.useRef(false);
  hadVideos.current ||= Boolean(data?.has_videos);
  const hadCaptures = React.useRef(false);
  hadCaptures.current ||= Boolean(data?.captures.length);

  const problems = data?.problems ?? [];
  const unlisted = problems.length - PROBLEMS_SHOWN;
  return (
    <>
      <div>
        <Typography variant="h6" component="h2">
          {fileName(source)}
        </Typography>
        <Muted>{problem ?? data?.summary ?? "Counting…"}</Muted>
      </div>
      {problems.length > 0 && (
        <Alert severity="warning">
          Will be left out: {problems.slice(0, PROBLEMS_SHOWN).join(" ")}
          {unlisted > 0 && ` And ${unlisted} more.`}
        </Alert>
      )}
      {data?.captures.length > 0 && (
        <div data-cy="agv-upload-captures">
          <Typography variant="body2">{data.captures.join(" ")}</Typography>
          {data.examples.map((example, index) => (
            <Muted key={index}>{example}</Muted>
          ))}
        </div>
      )}
      {(hadVideos.current || hadCaptures.current) && captureFields}
      {hadVideos.current && videoFields}
    </>
  );
}

// Each preview opens every video, and half a pattern is refused.
function useAfterPause(text) {
  const [settled, setSettled] = React.useState(text);
  React.useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
