import { React } from "../app.js";
import { useHome } from "../home/pages.js";
import { Projects } from "../home/Projects.jsx";
import { Panel } from "../parts/layout.jsx";

export function ProjectsPanel() {
  const answer = useHome();
  return (
    <Panel name="projects" waits={[answer]}>
      {answer.data && <Projects home={answer.data} />}
    </Panel>
  );
}
