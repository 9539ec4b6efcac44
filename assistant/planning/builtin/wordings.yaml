# Patterns that widen the phrasebook. Each is filled in a few times at random, so that the classifier
# meets every verb with many objects. {a|b} is a choice, and $name one of the `words`.
words:
  images: the images|these photos|the frames|my pictures|the footage|everything|them|all the shots|this batch|the data
  set: the dataset|this set|our data|the collection|my training data|this delivery|the whole thing
  fault: noise|grain|haze|fog|mist|rain|rain streaks|blur|motion blur|camera shake|JPEG artefacts|compression artifacts|blockiness|darkness|underexposure|low resolution|degradations|defects
  faulty: noisy|grainy|hazy|foggy|misty|rainy|blurry|shaky|out-of-focus|soft|blocky|over-compressed|dark|dim|underexposed|low-light|low-res|pixelated|degraded|bad|damaged|poor-quality
  ones: ones|images|photos|frames|pictures|shots
  things: cars|boats|buses|trucks|people|pedestrians|swimmers|ships|kayaks|buoys|cyclists|vans|ferries|motorbikes|traffic lights|vessels|jet skis
  scene: a red bus at a stop|a tanker near the shore|two kayaks side by side|people on a crossing|a boat under a bridge|a crash|a lorry in the left lane|a swimmer waving|an empty motorway|sailboats racing|a cyclist with a helmet|a crowded harbour at dusk|a van parked on the pavement
  spot: find|flag|detect|identify|spot|list|point out|look for|check for|scan for|show me|mark|highlight|pick out|tag|count
  drop: remove|delete|drop|get rid of|throw out|discard|eliminate|purge|strip out|take out|ditch|prune|filter out
  mend: fix|repair|correct|restore|clean up|improve|enhance|rescue|treat|sort out|deal with|clear up
  copies: duplicates|dupes|near-duplicates|repeated images|identical frames|redundant shots|copies of the same picture|duplicated photos|repeats
  labels: labels|annotations|boxes|bounding boxes|ground truth
  names: class names|label names|categories|classes|class list|taxonomy|category names|naming
  format: COCO|YOLO|VOC|Pascal VOC|CVAT|KITTI|CSV
  version: version 2|v3|version 5|snapshot 4|the previous version|the last checkpoint|revision 7
  model: the model|the detector|model 2|our latest model|the trained network|YOLO|the new weights
  n: 20|50|100|250|1000
patterns:
  clean_up:
    - "{clean|clean up|tidy|tidy up|declutter|curate|sanitise|scrub|fix up|straighten out|overhaul|sort out} $set"
    - "$set {is a mess|is full of junk|has all sorts of problems|needs cleaning}, {fix it|deal with it|take care of it}"
  preprocess:
    - "{preprocess|pre-process|prepare|prep} {$images|$set}{| for training| for a model| for use}"
    - "{get|make} {$images|$set} {ready|fit|good enough|suitable} {for training|to train on|for our detector|for modelling}"
  restore:
    - "{$drop|$mend|reduce|undo|lift|suppress|smooth out|cut|clear|wipe} the $fault{| from $images| in $images}"
    - "{$mend|sharpen|brighten|upscale|lighten} the $faulty $ones"
    - "{dehaze|denoise|deblur|derain|defog|upscale|brighten|enhance|restore|improve|sharpen|beautify} $images"
    - "make $images {better|clearer|sharper|crisper|brighter|less $faulty|look good|look professional|more usable|easier to see}"
    - "{improve|boost|raise|enhance|fix|upgrade} {the quality|image quality|the clarity|visibility}{| of $images}{|| while keeping files under 2 MB}"
    - "{do what you can|do your best|see what you can do} to {rescue|save|improve|repair} $images"
    - "{repair|fix|correct} {whatever is wrong with|the damage in|any problems with} $images"
    - "$images are {too|really|quite} $faulty, {fix that|can you help|do something|clean them up}"
  tag_degradations:
    - "$spot {the|any|all} $faulty $ones"
    - "{$spot|check|test|analyse} {$images for|} $fault{| in $images}"
    - "{which|what|how many} {$ones|of these} {are|look|came out} {too |}$faulty"
    - "{is there|do we have|how much|how strong is the|how severe is the|tell me about} $fault in $images"
    - "{are|are any of} $images $faulty"
    - "{tell me|work out|diagnose|report|see} {what is wrong with|what kind of damage is in|the degradations in|what problems affect} $images"
  score_quality:
    - "{score|rate|grade|rank|assess|measure|evaluate|judge} {$images|the quality of $images|image quality}{| with NIQE| using NIQE and NIQE| by quality}"
    - "{compute|calculate|run|give me|get|report|return} {NIQE|a quality score|NIQE scores|quality metrics|an IQA metric} {for|on} $images"
  find_duplicates:
    - "{$spot|are there|do we have|search for} {any |}$copies"
    - "{check|see|tell me|find out} {if|whether} {the splits overlap|test images leak into train|anything appears twice|there is leakage between the splits}"
  remove_duplicates:
    - "{$drop|find and remove|clear out|weed out} {the|all|any} $copies"
    - "{dedupe|deduplicate|de-dup} {$set|$images|it}"
  remove_broken:
    - "{$drop|clear out|check for} {the|any} {corrupt|corrupted|broken|unreadable|truncated|blank|all-black|missing} {files|images|frames}"
  auto_label:
    - "{label|annotate|auto-label|pre-label|auto-annotate|box|segment} {$images|the $things|$things and $things}{|| with YOLO| at 0.5 confidence}"
    - "{detect|locate|mark|outline|find and box|find and label} {the |all |}{$things|objects|$things and $things}{| in $images| with a 60% threshold}"
    - "{draw|put|add|generate|create|make|I need|get me|produce} {boxes|bounding boxes|labels|annotations|detections} {for|on|around} {$images|the $things}"
    - "{YOLO|DETR|label|annotate|boxes} {@ 0.5|at 0.3|with 60%|them|however you think best}"
    - "{run|use|apply} {YOLO|DETR|the detector|an object detector|model 3}{| on $images| to find $things}{| with confidence 0.4| at a threshold of 0.7}"
  accept_labels:
    - "{accept|approve|adopt|confirm|apply|keep} {the|all} {predicted|suggested|reviewed|proposed} {labels|boxes|fixes|detections}"
  standardize_labels:
    - "{merge|combine|fold|collapse|group|lump} {$things and $things|the classes $things, $things and $things} {into|as|under} {vehicle|boat|person|one class}"
    - "{rename|map|change|relabel|convert} {the class |the label |}{$things|'auto'|'human'} {to|as} {car|person|vessel|'truck'}"
    - "{standardise|standardize|unify|harmonise|normalise|clean up|fix|tidy|align|consolidate|sort out|reconcile} {the|our} $names"
    - "{the|our} $names {are inconsistent|are messy|have typos|differ between vendors|are duplicated|mix singular and plural}{|, fix them|, make them match}"
  find_label_issues:
    - "{check|verify|audit|review|double-check|inspect|validate|QA|go through} {the|our|the vendor's} $labels{| for errors| for mistakes}"
    - "{$spot|are there|fix} {any |}{wrong|incorrect|missing|bad|sloppy|suspicious|mislabelled|inaccurate|dodgy} $labels"
    - "{did the|have the} {annotators|labellers|vendor} {make mistakes|miss objects|get anything wrong}"
  transform:
    - "{resize|rescale|shrink|downscale|scale|crop|pad} $images to {512x512|640 by 480|256 pixels|half size|224x224}"
    - "{apply|run|use|add} {a Gaussian blur with sigma 2|a median filter|CLAHE|histogram equalisation|gamma correction of 1.8|a horizontal flip|a 30 degree rotation|a centre crop of 300x300}{| to $images}"
    - "{flip|mirror|rotate|invert|blur|equalise|posterize} $images{| horizontally| vertically| by 45 degrees}"
    - "{convert|turn|change} $images {to greyscale|to grayscale|black and white|to monochrome}"
  augment:
    - "{augment|expand|enlarge|diversify|grow|multiply} $set{| with flips and rotations| with CutMix| with mosaic| by 3 copies per image| with synthetic variants}"
    - "{generate|create|make|synthesise|produce|simulate} {more|extra|2|augmented|synthetic|foggy|rainy|night-time} {training samples|copies|variants|versions of $images|variations}"
    - "{balance|rebalance|even out|equalise|level} {the classes|the class counts|the class distribution|$set}"
    - "{we have too few|there are not enough|we are short of|we barely have any|there are too few} $things{|, fix that|, balance it|, oversample them}"
    - "{we have|$set has|there are} {far more|way more|ten times as many|many fewer} $things {than|as} $things"
    - "{generate|make|create} {some|a few|} more {from what we have|variety|out of the existing ones}"
    - "{apply|use|try|add|do} {CutMix|MixUp|mosaic|copy-paste|data augmentation|some augmentations|fake rain|artificial fog}"
  split:
    - "{split|divide|partition|separate|cut} {$set|$images|it} {into train, val and test|70/20/10|80-20|by video|into training and validation sets}"
    - "{hold out|reserve|set aside|keep back} {10%|20 percent|a part} for {testing|validation}"
    - "{make|create|set up|build|I need} {train, val and test sets|a test split|the splits|a held-out set}"
  select:
    - "{pick|choose|select|shortlist|suggest|give me|find} {the |}{$n |}{most useful|most informative|most diverse|best|most valuable} $ones {to label|to annotate|for labelling|for the annotators}"
    - "which {$n |}$ones {should we label next|are worth annotating|should go to the labellers first}"
  train:
    - "{train|fit|fine-tune|retrain|build} {a model|a detector|YOLO|a network|a $things detector}{| on $set| for 40 epochs| with 5 trials| on these labels}"
    - "{start|run|launch|kick off|begin} {training|a training run|a hyperparameter search|fine-tuning}"
  evaluate:
    - "{evaluate|benchmark|test|validate|assess} $model{| on the test set| against model 1}"
    - "{what is|compute|measure|report} the {mAP|accuracy|precision and recall|performance} of $model"
    - "how {good|accurate} is $model"
  search:
    - "{find|show me|search for|look for|pull up|bring up|get|retrieve|fetch|give me} {|the $n |the top $n }{$ones of|$ones with|$ones showing|$ones that look like|anything like|} $scene"
    - "{is there|do we have|are there any|any|which are the} $ones {of|with|showing} $scene"
    - "{find |show |get |more |}$ones {similar to|like|resembling} {the folder|this one|the selected image}"
  build_index:
    - "{index|embed|vectorise} {$images|$set}{| for search}"
  export:
    - "{export|save|write|dump|output|convert|package|write out} {$set|$images|the $labels|it|the result} {as $format|in $format format|to the folder|to the folder as $format|as $format to the folder}"
    - "{a $format export|$format export|export $format} {to|into} the folder"
    - "{I need|give me|I want} {$set|it|the $labels} in $format format"
  report:
    - "{write|make|generate|create|export|save|produce} {a report|an HTML report|a PDF-style summary|a quality report}{| to the folder| for the team}"
  ingest:
    - "{import|ingest|load|add|read|bring in|pull in|upload|open} {the folder|$images from the folder|the videos in the folder|the $format data in the folder|these files}{|| at 3 fps| into $set}"
    - "{extract|sample|take|grab} {frames|2 frames a second|a frame every 5 seconds} from {the folder|the video}"
  collect:
    - "{collect|gather|download|source|scrape|acquire|crawl for} {$n |more |}{$faulty |}{$ones of $things|traffic data|maritime datasets|samples of $things|road scenes}{|| online| from Kaggle}"
    - "{collect|gather} {5|12|$n} {samples|examples|$ones} of {$things|snow|fruit|dogs|road works|litter}"
    - "{find|get|search for|look for|fetch} {public|open|external|online|some} datasets {of|about|with} {$things|harbours|city traffic}"
    - "{get|find|fetch} {$n more|more|additional} $ones of $things{| from the web| from Hugging Face| online}"
  commit:
    - "{save|commit|snapshot|checkpoint|freeze|record|tag} {a version|the current state|$set as a version|this version|a snapshot}{| called baseline| as baseline| with the message baseline}"
    - "{make|take|create} a {snapshot|checkpoint|new version|commit}{| named baseline}"
  versions:
    - "{list|show|show me|display|what are} {the|all|our} {versions|snapshots|checkpoints|version history|saved versions|commits}"
  diff:
    - "{compare|diff|what changed between|show the differences between|what differs between} $version and $version"
    - "{compare|diff} {1|2|4} {with|and|to|against} {3|5|7}"
    - "what {has changed|is new|was added|is different} since $version"
  checkout:
    - "{go back to|revert to|roll back to|return to|restore|check out|reset to|switch to|rewind to|load|put $set back to} $version"
    - "{undo|revert|reverse|cancel|take back} {that|it|the last change|what you just did}"
  describe:
    - "{describe|summarise|profile|tell me about|give me an overview of|give me stats on|what is in|what's inside|walk me through} $set"
    - "{tell me|show me|let me know} {what we ended up with|what we have now|what is in there}"
    - "how many {images|samples|labels|classes|$things|boxes} {are there|do we have|are labelled|are in $set|per class}"
    - "{show|what is|give me|list} the {class distribution|class counts|label counts|image sizes|split sizes|breakdown by class}"
  models:
    - "{list|show|what are} {the|our|my} {models|trained models|trained detectors}"
  more:
    - "{you pick|you choose|pick|choose|decide on|I leave you} {the model|the settings|the rest|the threshold|the details|the parameters}{| yourself}"
  other:
    - "{book|order|buy|reserve|cancel|find me|get me} {a flight|a hotel room|lunch|a taxi|tickets|a birthday present|a plumber|a new laptop}{| for tomorrow| in Berlin}"
    - "{write|send|draft|translate|summarise|check} {an email|a letter|a song|my CV|this contract|a tweet|my homework}"
    - "{change|swap|move|put|turn} {that one|this|the thing|it} {to the other one|over there|the other way|around}"
    - "{what is|who is|tell me|explain|how do I get} {the president|the exchange rate|a good recipe|quantum physics|the football score|the way to the station}"
