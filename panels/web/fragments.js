// Relay remembers each part of a page's query by the query's name and the dataset's id. That id
// lasts (see `storage/app_identity.py`), so after a reload the App would read the old parts again,
// such as the count of samples.
import { state } from "./app.js";

const PAGE_QUERY = "DatasetPageQuery";

// Gives the query another name each time that its answer is looked up.
export function keepFragmentsFresh() {
  const environment = state.getCurrentEnvironment();
  const lookup = environment.lookup.bind(environment);
  let lookups = 0;

  environment.lookup = (selector) => {
    if (selector.node.name !== PAGE_QUERY) return lookup(selector);
    lookups += 1;
    const identifier = `${selector.owner.identifier} ${lookups}`;
    return lookup({ ...selector, owner: { ...selector.owner, identifier } });
  };
}
