// The assistant's welcome on the home page. The conversation itself goes on beside the dataset.
import { React, mui } from "../app.js";
import { handOver } from "../handover.js";
import { CARD, Muted, Row } from "../parts/layout.jsx";
import { onEnter } from "../parts/useKeys.js";
import { useAction } from "../server.js";
import { DatasetField, datasetNamesIn } from "./DatasetField.jsx";
import { openDataset } from "./pages.js";

const { Alert, Button, Chip, Stack, TextField, Typography } = mui;
const EXAMPLES = ["What is in this dataset?", "Clean up this dataset", "Label the cars and boats"];
const FIRST_EXAMPLES = ["Collect 100 images of boats from Hugging Face"];

export function RequestBox({ home }) {
  const names = datasetNamesIn(home);
  const [text, setText] = React.useState("");
  const [chosen, setChosen] = React.useState(null);
  const { act, loading, problem } = useAction({});
  const dataset = chosen ?? names[0] ?? "My dataset";

  async function submit(event) {
    event.preventDefault();
    if (!text.trim() || loading) return;
    const name = await act("home.ensure_dataset", { name: dataset });
    if (!name) return;
    handOver("request", name, text);
    openDataset(name);
  }

  return (
    <Stack
      component="form"
      data-cy="agv-welcome"
      onSubmit={submit}
      spacing={1.25}
      useFlexGap
      sx={{ ...CARD, borderRadius: 2, p: 2, minWidth: 0, bgcolor: "background.level1" }}
    >
      <div>
        <Typography variant="h6" component="h2">
          What should be done with your data?
        </Typography>
        <Muted>The assistant makes a plan, and asks before it changes anything.</Muted>
      </div>
      <TextField
        multiline
        size="small"
        minRows={2}
        maxRows={6}
        placeholder="Say what you want, in your own words"
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={onEnter(submit)}
      />
      <Row spacing={0.5}>
        {(names.length ? EXAMPLES : FIRST_EXAMPLES).map((example) => (
          <Chip
            key={example}
            label={example}
            variant="outlined"
            size="small"
            onClick={() => setText(example)}
            sx={{ borderColor: "text.disabled" }}
          />
        ))}
      </Row>
      {problem && <Alert severity="error">{problem}</Alert>}
      <Row sx={{ mt: "auto", pt: 0.5 }}>
        <DatasetField
          label={names.includes(dataset.trim()) ? "On the dataset" : "In a new dataset"}
          names={names}
          value={dataset}
          onChange={setChosen}
          sx={{ flex: 1 }}
        />
        <Button type="submit" variant="contained" disabled={loading || !text.trim()}>
          Send
        </Button>
      </Row>
    </Stack>
  );
}
