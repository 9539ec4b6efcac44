name: "@agenticvision/plugin"
description: Scores, tags, restores, labels, searches and versions image datasets
version: 0.1.0
fiftyone:
  version: ">=1.22.1,<2"
js_bundle: panels/web/bundle.js
operators:
  - ingest
  - prepare
  - score_quality
  - tag_degradations
  - find_duplicates
  - fid
  - restore
  - evaluate
  - explore
  - tools
  - auto_label
  - accept_labels
  - standardize_labels
  - ontology
  - define_class
  - remove_class
  - find_label_issues
  - select
  - split
  - transform
  - augment
  - train
  - models
  - build_index
  - search
  - search_all
  - export
  - commit
  - versions
  - diff
  - checkout
  - search_panel_query
  - upload_piece
panels:
  - agv_quality
  - agv_search
  - agv_upload
