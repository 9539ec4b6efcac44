# Kinds of word, for cutting a request into clauses and for reading values. They do not say which
# step a clause asks for. Each entry is regular expressions parted by commas.

# Alone, these say nothing, and so belong to what follows: "find and remove duplicates".
light_verbs: >
  analy[sz]e, check, detect, find, go, identify, inspect, list, locate, look, review, scan, search,
  show, spot, try
verbs: >
  accept, add, adjust, annotate, apply, approve, assess, audit, augment, auto-?(?:label|annotate),
  balance, benchmark, blur, book, boost, box, brighten, bring, build, calculate, call, carve,
  cent(?:re|er)-crop, change, checkout, checkpoint, choose, clean, clear, collapse, collect, combine,
  commit, compare, compress, compute, consolidate, convert, correct, count, create, crop, cut, deal,
  de-?(?:blur|dupe|duplicate|fog|haze|noise|rain|speckle), decide, delete, describe, diff, dig,
  discard, ditch, divide, do, download, downscale, draw, drop, dump, eliminate, email, embed, enhance,
  enlarge, equali[sz]e, evaluate, even, expand, experiment, export, extract, feel, fetch, figure,
  fine-?tune, fit, fix, flag, flip, fold, gather, generate, get, give, grab, grade, gr[ae]yscale, handle,
  harmoni[sz]e, hold, hunt, import, improve, increase, index, ingest, invert, keep, label, leave, let,
  lift, lighten, load, make, map, mark, measure, mend, merge, mirror, normali[sz]e, optimi[sz]e, order,
  output, oversample, package, pad, partition, pick, polish, prep, prepare, pre-?process, produce,
  pull, purge, put, rank, rate, read, rebalance, reduce, relabel, remove, rename, repair, replace,
  report, rescale, rescue, resize, restore, retrain, return, revert, roll, rotate, run, save, scale,
  score, see, segment, select, send, set, sharpen, shrink, simulate, skip, snapshot, sort, split,
  standardi[sz]e, stick, store, strip, summari[sz]e, synthesi[sz]e, tag, take, tell, test, throw, tidy,
  touch, train, treat, tune, turn, undo, unify, upload, upscale, use, validate, verify, weed, wipe,
  work, write, modify, alter, edit, resolve, settle, untag, erase, toss, trash, nuke, scrap, chuck, prune, cull, filter, del, rm,
  swap, switch, move, assign, attach, thin, retain, ignore, exclude, spare, omit, reclassify, remap, lump,
  group, pixelate, redact, track, follow, link, anonymi[sz]e, freeze, record, rewind, reset, restyle, display, prioriti[sz]e,
  grow, diversify, enrich, spruce, refine, quantify, diagnose, source, scrape, acquire, adopt, promote, confirm,
  reject, join, link, stitch, carry, propagate,
  bin, kill, lose, axe, scrub, recode, reassign, ship, stash, reserve, cap, limit, subsample, cluster, unlabel, reconcile, align, tally, refresh, update, open, re-?split, lower-?case, upper-?case
asking: >
  what, whats, which, how, where, who, are, is, does, did, can, could, should, (?:i|we)(?:'d)? (?:need|want|would|like)
negation: >
  (?:i|we) (?:don't|do not) want(?: you)? to, no need to, don't, do not, never, no, not(?! enough), without, avoid, skip, nothing, nowhere, instead of, rather than
fillers: >
  and, but, so, also, then, now, next, first(?:ly)?(?! \d| image| frame| photo| day), second(?:ly)?(?! \w*(?:batch|vendor|cam|day)), finally, lastly, afterwards?, please,
  kindly, hey, hi, hello, yo, alright, well, um+, actually, quick(?:ly| question), thanks, thank you, cheers,
  (?:can|could) we(?! safely), would you mind, (?:is it possible|i'?d love|time) to, if you (?:can|could|don't mind), maybe, just(?= (?:go|please)),
  when you (?:get|have) a (?:chance|moment|sec\w*), do me a favou?r and, help me, lets, pls, ok(?:ay)?, plus, (?:after|having done|following) (?:that|this), to (?:start|finish),
  (?:once|when) (?:that's|that is|it's|you're|you are)? ?(?:done|finished), (?:once|when) you have (?:them|it),
  (?:can|could|would|will) you, (?:i|we)(?:'d| would)? (?:need|want|like|have)(?: you)? to, let's, go ahead and,
  while you're at it, (?:start|begin|finish|end)(?: off| up)? (?:by|with), at the end, on top of that
# Nouns that name a step, so that "and a COCO export" is a clause although it has no verb.
deeds: export, report, augmentations?, snapshot, training run, dedup\w*, duplicate check
opening: >
  whatever, whichever, however you, (?:any|every|some)thing else, else, others?, further, the rest, remaining,
  up to you, your (?:choosing|choice|call|judge?ment|own), yourself, figure out, feel free, any (?:problems|issues),
  you (?:can )?(?:think|decide|choose|see fit|like|want|find|deem|pick|spot|notice|reckon|prefer),
  (?:as|if|where) (?:needed|necessary|appropriate|useful), (?:search for the )?best (?:\w+ )?(?:settings|parameters|hyperparameters|options|way|rate|threshold),
  you(?:'d| would) (?:recommend|suggest|choose), you (?:can )?(?:tune|recommend|judge),
  (?:works?|suits?|fits?) best, sensible, makes sense
restraints: >
  (?:i|we)(?: might| may| will|'ll| are thinking|'re thinking|'m thinking| was thinking)(?! need| want| like),
  leave(?!.*\bto you), touch nothing, change nothing, hold off(?: on)?, wait(?: with| on| before)?, stop, there's no need to, just tell me, hands off, keep(?= (?:the|every|all)\w*.*(?:as (?:it is|they are|is)|unchanged|untouched|intact|the same)),
  keep(?= (?:the |all |any |my |our )*(?:duplicates|dupes|copies)\W*$)
excepting: >
  except(?: for)?, excluding, excl\.?, besides, aside from, (?:leaving|leave) out, skipping, ignoring, not including, bar(?= the), apart from, other than, save for, with the exception of, (?<=all )but, (?<=everything )but
setting: >
  use, keep, set, make sure, make it, put, call, name, write, save, store, tag (?:them|it), label it(?= ['"]), stay, with, output,
  send, give me, return, show me

images: >
  ones?, images?, photos?, photographs?, pictures?, frames?, shots?, samples?, footage, files, stuff, data,
  stills?, snaps, imagery, captures
plural_images: ones, images, photos, photographs, pictures, frames, shots, samples, footage, files, stills
videos: videos?, clips?, recordings?
stretches: bits?, parts?, stretch(?:es)?, sections?, segments?, moments?, periods?, spells?, portions?
predictions: predictions, preds
# Before "images", these describe the whole set.
of_all_images: raw, uploaded, imported, traffic, maritime, video, cctv, surveillance, dashcam, source, input, training, actual, damn, resulting
# These ask for no step in particular.
general: >
  find, show, list, look, go, try, checked, many, much, add, give, put, take, tell, keep, see, use, run, test, set, would, need, bring, which, got, new, good, most
boxes: box(?:es)?, labels?, annotations?, detections?, objects?, instances?, ground truth
groups: cam(?:era)?s?, batch(?:es)?, vendors?, deliver(?:y|ies), splits?, sets?, tags?, class(?:es)?, categor(?:y|ies)
deleting: >
  delete, remove, drop, discard, erase, wipe(?: out)?, ditch, purge, toss(?: out| away)?, trash, bin, nuke, kill, scrap, axe,
  chuck(?: out)?, lose, prune, cull, strip(?: out| off| away)?, clear(?: out| away)?(?! up), eliminate, filter out, weed out,
  clean out, scrub(?= (?:every|all) ), take (?:out|away), throw (?:out|away), cut(?: out)?, kick out, get rid of, rid of, del, rm

# The small words of a selection. They say nothing by themselves.
articles: >
  the, an?, all(?: of)?, any, every(?: single| last)?, each, this, that(?!'| (?:is|are|was|were|ha\w+)), my, our, its, their, whole, entire
prepositions: >
  from, in, on, at, of, for, by, within, inside, across, during, out of, under(?= the| batch), belong\w* to, taken, recorded,
  captured, shot(?= (?:by|on|at|in|with|before|after|between|during|from)), filmed, dated, delivered, supplied, sent, c[ao]mes?, coming,
  timestamped, via, as(?= ["'`])
glue: >
  that'?s, (?<=class )names?, (?<=label )names?, that, which, who, whose, is, are, was, were, be, been, being, they, there, here, if, when, whenever, whatever, also, still, too,
  visible, present, appears?, (?:in|on) (?:them|it), labell?ed(?: as)?, annotated(?: as)?, named, called, type, selected, highlighted,
  (?:date|time|timestamp|hour|day)s?, ids?
padding: >
  please, pls, thanks, thank you, cheers, kindly, now, for (?:me|us), me, us, completely, entirely, altogether, permanently, for good, at all,
  asap, quickly, right away, again, everywhere, anywhere, anymore, yet, already, currently, really, simply, ok(?:ay)?, current, existing, own,
  instead, throughout, globally, bounding, whatsoever, ever, set, collection, project, mate, ty
# These join or limit. Left over, they stop a plan only where they deny something.
grammar: >
  and, or, but, to, into, onto, as, with, using, up, out, off, down, over, through, then, only, just, so, than, them, it, these, those,
  we, i, you, do, does, did, have, has, can, could, would, will, should, what, how, where, some, both, everything, anything,
  data ?set, view, about, like, need, want, get, let, make, under, not?, without, except, before, after, between
# These pick samples in a way that no selection has, so they always stop a plan that does not use them.
selective: >
  half, halves, third, quarter, few, couple, several, certain, most, first, second, last, latest, newest, oldest, older, newer, earlier,
  later, recent, previous, odd, alternate, random(?:ly)?, best, worst, good, bad, small(?:er|est)?, tiny, big(?:ger|gest)?, large(?:r|st)?,
  left, right, top, bottom, middle, upper, lower, north\w*, south\w*, east\w*, west\w*, red, green, blue, yellow, white, black,
  selected, some(?= of), unless, occluded, truncated, distant, far, parked, moving, empty, crowded, indoor, outdoor, sunny
vague: small(?:er|est)?, tiny, little, big(?:ger|gest)?, large(?:r|st)?, huge, low, high, conf\w*, unsure, uncertain
moments: >
  yesterday, today, tonight, tomorrow, weeks?, weekends?, months?, years?, mornings?, afternoons?, evenings?, noon, midnight, dawn, dusk,
  sunrise, sunset, day-?time, night\w*, rush, winter, summer, autumn, spring, january, february, march, april, june, july, august,
  september, october, november, december, o'clock, ago
stating: >
  is, are, was, were, am, be, looks?, seems?, have, has, had, got, i, we, it, they, there, \w+'(?:s|re|m|ve|t), \w+ed, went, sent, came, thanks?,
  too (?:many|few|much), sorry, oops, hey, hi
# The spellings to which a mistyped word of a selection is corrected.
of_selections: >
  camera, cameras, confidence, pixels, before, after, between, except, smaller, larger, bigger, without, below, above, under, validation,
  rename, everything, frames, images, boxes, labels, march, taken, recorded, containing, fewer, least, batch, which, average, delete, remove
# What makes "remove the … images" a request for a step that finds them by itself.
faults_of_files: >
  \w*dup\w*, cop(?:y|ies|ied), clon\w+, repe\w+, identical, redundant, similar, same, alike, lookalikes?, twins?,
  twice, more than once, doubles?, leak\w*, overlap\w*, both, corrupt\w*, broken, damaged, truncated, cut off,
  invalid, \w*read\w*, \w*open\w*, \w*load\w*, \w*decod\w+, missing, exists?, blank, black, empty, zero-byte
metrics: >
  q-?align, quali-?clip, liqe, arniqa, topiq(?:_nr)?, tres, clip-?iqa\+?, maniqa, musiq, dbcnn, paq-?2-?piq,
  hyper-?iqa, nima, wadiqam, cnn-?iqa, nrqm, brisque, il-?niqe, niqe, piqe, (?-i:PI)
detectors: >
  yolo[\w.]*\w(?:-(?:seg|obb|world\w*))?, yolo, rt-?detr[\w.-]*, detr, owl-?v\w+, owl, grounding[ -]?dino, faster[ -]?r-?cnn
formats: >
  yolo(?:v?\d+)?[ _-](?:obb|oriented|pose|keypoints|seg(?:ments|mentation)?|polygons), (?:pascal )?voc[ _]?devkit,
  cvat[ _](?:for )?(?:videos?|tracks), mot(?:[ -]?challenge|\d\d)?,
  coco, yolo(?:v?\d+)?, ultralytics, (?:pascal )?voc, pascal, cvat, kitti, csv, labelme, fiftyone, bdd, tfrecords?
outside: kaggle, hugging ?face, online, internet, web, public, external, outside, open datasets?, s3, minio
# Sites that people name, and that are collected from through the browser.
sites:
  "wiki[mp]edia(?: commons)?": https://commons.wikimedia.org
  flickr: https://www.flickr.com
  unsplash: https://unsplash.com
  pexels: https://www.pexels.com
  pixabay: https://pixabay.com
  openverse: https://openverse.org
  zenodo: https://zenodo.org
  "roboflow(?: universe)?": https://universe.roboflow.com
sureness: confiden\w+, conf, threshold, certain\w*, sure, score, cut-?off
imbalance: >
  \w*balanc\w*, rare\w*, few\w*, under-?rep\w*, minority, skew\w*, even, oversampl\w+, hardly, outnumber\w*, scarce

motion_blur: motion[ _-]?blur\w*, (?:camera[ -])?shak\w+, smear\w*
defocus_blur: >
  defocus\w*(?:[ _]blur)?, out[ -]of[ -]focus(?: blur)?, unfocus+ed, (?:re)?focus\w*(?: blur)?
any_blur: (?:de|un)?-?blur\w*, sharpen\w*, sharper, fuzz\w+, unsharp
noise: (?:de)?-?nois\w+, grain\w*, (?:de)?speckl\w+
jpeg: (?:jpe?g |compression )+(?:art[ei]facts?|blocks?), jpe?g, compress\w+, block(?:y|iness|ing), deblock\w*
rain: (?:de)?-?rain\w*, drizzl\w+, downpour, droplets?
haze: (?:de)?-?haz[eiy]\w*, (?:de)?-?fog\w*, mist[iy]?, smog\w*, murk\w*, washed[ -]out
low_light: >
  low[ _-]?light\w*, dark\w*, night\w*, dim(?:ly)?, under-?expos\w+, brighte[nr]\w*, lighten\w*, gloomy,
  (?:poor|bad)\w* li(?:t|ghting)
low_resolution: >
  low[ _-]?res\w*, up-?(?:scal|sampl|res)\w*, super[ -]?resol\w+, pixel+ated, too small, tiny, enlarg\w+, resolution

# What stands around the classes that are to be labelled, around what is sought, and around a class's name.
around_classes: >
  the, an?, all, any, every\w*, each, these, those, this, that, them, it, my, our, me, us, some, only, just, of,
  for, on, to, in, around, over, up, out, please, objects?, things?, data ?set, set, videos?, clips?, bounding,
  box\w*, \w*-?label\w*, annotat\w+, detect\w*, find, mark, draw, put, run, use, using, get, need, want, i, we,
  add, tag, locate, outline, segment, identify, spot, create, generate, with, model, automatic\w*, classes,
  class, visible, you, can, see, there, is, are, new, look, else, other, whatever, anything, round, stick
around_subjects: >
  find, show, search, look\w*, get, give, pull, bring, fetch, retrieve, locate, list, display, collect, gather,
  download, source, scrape, crawl, acquire, grab, hunt, dig, round, go, and, down, up, me, us, for, the, an?,
  any\w*, all, every\w*, some, of, with, that, which, where, when, there, is, are, do, does, can, could, you, we,
  i, i'm, am, have, need, want, see, most, more, like, similar, to, top, best, closest, match\w*, results?,
  contain(?:s|ing)?, show\w+, depict\w+, featur\w+, resembl\w+, videos?, clips?, moments?, scenes?, examples?,
  data ?sets?, about, on, from, in, through, additional, extra, new, labell?ed, annotated, open, around, roughly,
  them, off, track, least, at, please, only, just, use, instead
renaming: >
  merge, combine, rename, map, change, relabel, fold, collapse, replace, treat, turn, convert, group, unify,
  consolidate, put, make, call, lump, join, re-?class(?:ify)?, re-?map, re-label, switch, swap, correct, recode, reassign
becomes: >
  (?:together )?(?:over )?(?:into|to(?: be(?: called)?)?|as|with|under|for), ->, →, becomes?, (?:all |just |simply )*be(?:come)?, (?:one|a single) (?:class|label|category) (?:called|named), (?:is|are) (?:actually|really),
  (?:should|must|needs? to) (?:all |both |really |just )?(?:be|become)(?: called| named| labell?ed(?: as)?| renamed(?: to)?| merged into)?
# Words that describe class names, and so are none.
of_names: >
  similar, same, equivalent, duplicated?, redundant, overlapping, means?, meaning, synonym\w*, variants?, spell\w+, spelt, misspel\w+,
  typos?, plurals?, singular, inconsistent, messy, bogus, invalid, different(?:ly)?, remaining, others?, rest, names?, types?, thing, identical,
  rare, unused, real, wrong, bad, them, together, into, to
purposes: augment, add, enlarge, extend, expand, supplement, top, grow, train, go, round
# A word counts as a class if its meaning is near one of these.
things: >
  person, pedestrian, swimmer, cyclist, worker, car, truck, bus, van, taxi, tractor, bicycle, motorcycle, scooter,
  trailer, vehicle, tram, airplane, drone, boat, ship, ferry, kayak, barge, yacht, tanker, vessel, jet ski, buoy,
  crane, container, bridge, lighthouse, traffic light, road sign, cone, pothole, licence plate, helmet,
  life jacket, dog, bird, whale, fish, animal, tree, building, bag, bottle, chair, face, debris, ambulance, surfboard

# What a request can rule out. The phrasebook's `barred_by` names these, and they match inside words.
barring:
  changing_pixels: pixel|(?:touch|chang|modif|alter|edit)\w* (?:\w+ )?$images
  labels: label|annotat|box|class
  removing: delet|remov|drop|throw|discard|rid of|lose
  duplicates: dup(?:e|lic)|copies
  downloading: download|fetch
  restoring: restor(?!ed)|enhanc(?!ed)
# What is left of a split's clause once its reader has taken the groupings that it knows.
unknown_groupings: by (?!class|label|categor|default)[a-z]\w*

# What is left of a clause once the operations that have a wording are taken.
unknown_operations: >
  shear\w*, zoom\w*, hue, saturation, warp\w*, translat\w+, shift\w*, tilt\w*, stretch\w*, distort\w*, exposure, shadows?, glare,
  flares?, occlu\w+, erasing, colou?rs?, tint\w*, vignett\w+
# What "tag", "mark" and "flag" ask to have found, and so is no tag to give.
findings: >
  \w*dup\w*, copies, repeats, leaks?, degrad\w+, defects?, faults?, flaws?, damaged?, art[ei]facts?, errors?, mistakes?, issues?, problems?,
  outliers?, quality, corrupt\w*, broken, wrong, suspicious, mislabell?ed, scenes?
# A request that only concerns the names of classes, and so removes no label.
renaming_only: merg\w+, synonym\w*, \w*spel\w+, typos?, renam\w+, \w*case, plurals?, singular, combin\w+, consolidat\w+

# Words that people put in a request, and that pick no samples.
everyday: >
  nice, nicer, pretty, quick, proper, properly, careful, carefully, bit, little, lot, lots, way, job, work, help, try, go, going, able, possible,
  ready, use, useful, usable, new, raw, fresh, uploaded, cctv, dashcam, drone, traffic, maritime, surveillance, video, clip, upload, folder, file,
  client, customer, team, boss, manager, colleague, demo, paper, review, release, delivery, handoff, handover, production, later, meeting, purposes,
  model, detector, network, training, annotators, labellers, people, everyone, somebody, anyone, thing, things, one, pass, run, round, time, moment,
  sure, certain, general, overall, basic, simple, standard, usual, default, automatic, automatically, manually, hand, eye, glance, detail, terms,
  format, size, quality, method, technique, approach, tool, algorithm, setting, parameter, option, value, number, level, result, output, input,
  problem, issue, fault, error, kind, sort, type, state, version, copy, source, place, order, total, rest, else, same, such, other, another, more,
  much, many, very, too, well, better, enough, far, least, minimum, maximum, max, min, exactly, roughly, about, around, per, via, plus, higher, lower,
  above, below, see, know, think, say, tell, give, take, put, keep, come, look, seem, feel, start, finish, done, please, original, final, present

# Requests that a step's wording fits, but that it would get wrong. They are refused before any is tried.
misleading:
  stride:
    asked_by: >-
      (?:every|each) (?:\d+(?:st|nd|rd|th)?|other|second|third|fourth|fifth|sixth|tenth|nth|alternate) (?:frame|image|picture|photo|sample|shot|one)s?|every \d+(?:st|nd|rd|th)(?! sec| min)|(?:one|1)(?: frame| image)? (?:in|out of|of every|per|every)(?: every)? \d+(?![\d.]| ?(?:s|secs?|seconds?|mins?|minutes?)\b)
    answer: >-
      I cannot pick frames by their place in a row, so I have planned nothing. Should I keep the most
      varied ones? Say, for instance, “keep 20 frames per scene”, or import the video at fewer frames a second.
  upscaling_factor:
    asked_by: >-
      up-?(?:scale|sample|res)\b.*(?:\b\d ?x|\bx ?\d|by \d)
    answer: >-
      Restoring upscales only the images of low resolution, and takes no factor. Leave the factor out
      for that, or say “resize … 2x” to put enlarged copies of all into a new dataset.
  training_a_restorer:
    asked_by: >-
      ^(?:train|fit|fine-?tune) (?:an?|the|my|our)(?: \w+)? (?:de-?(?:nois|haz|blurr|rain)\w+|restorer|upscaler|classifier)
    answer: >-
      From here I train only detectors. Should I train one, or restore the images?
  training_unaugmented:
    asked_by: >-
      (?:train|fine-?tune|epochs)\b.*\b(?:no|without) (?:data )?augmentations?
    answer: >-
      The trainer augments by itself, and I cannot turn that off from here. Should I train all the same?
      If so, leave those words out; if not, give its settings to agv.train as “options”.
  watching:
    asked_by: >-
      ^(?:watch|monitor)
    answer: >-
      I cannot keep watching a folder. Should I add what is in it now? If so, say “import” and its path.
  exact_copies:
    asked_by: >-
      only(?: \w+){0,2} (?:exact|identical) (?:cop|dup)\w+|exact (?:cop|dup)\w+ only|not(?: the)? near\W?dup\w+
    answer: >-
      I find exact and near copies together, and cannot keep to one kind. Should I go on with both?
      If so, say “remove the duplicates”; you see the pairs before any goes.
  blank_frames:
    asked_by: >-
      only(?: \w+){0,2} (?:blank|black) (?:frames|images|ones)|(?:blank|black) \w+ only
    answer: >-
      Blank frames go together with the files that cannot be read. Should I remove both? If so, say
      “remove the broken files”.

# What no step does. An entry that is named after a step holds only until there is such a step.
cannot:
  redact:
    do: hide faces or number plates
    asked_by: >-
      redact\w*|anonymi[sz]\w+|censor\w*|pixel+ate(?!d)|(?:blur|hide|mask|obscure|black|cover|remove)(?: \w+){0,4} (?:faces?|(?:licen[cs]e |number )?plates?)(?! box| label| class)
  forget:
    do: erase files or history for good
    asked_by: >-
      (?:from|off) (?:the |my )?(?:disk|drive|server)(?<!load from disk)$|gdpr
  edit_boxes:
    do: move, resize or redraw boxes
    asked_by: >-
      ^(?:shrink|grow|enlarge|expand|pad|resize|scale|rotate|flip|shift|move|redraw|nudge|crop)(?: \w+){0,3} (?:boxes|box)(?! *(?:too|as well|in(?:to)? |to (?:the )?ground|to fit))|make(?: \w+){0,3} boxes(?: \S+){0,2} (?:bigger|smaller|larger|wider|taller)(?! than)
  edit_pictures:
    do: paint things into or out of pictures
    asked_by: >-
      watermark\w*|inpaint\w*|colou?ri[sz]e\w*|stabili[sz]e|(?:remove|replace|blur)(?: the)? (?:backgrounds?|sky|logos?|overlays?|shadows|reflections)(?! images| frames)|^crop out
  write_text:
    do: write or read text about pictures
    asked_by: >-
      ^(?:caption|translate|transcribe|ocr)|(?:generate|write|add) captions|read the (?:\w+ )?(?:plates|text|signs)
  send:
    do: send or publish anything
    asked_by: >-
      ^(?:e-?mail|publish|tweet|post|deploy)|^(?:upload|push|send|sync|share)(?: \w+){0,5} (?:to|on) (?:s3|roboflow|hugging ?face|the hub|kaggle|github|dropbox|the cloud|google \w+)
  arrange:
    do: rename, copy, sort or join datasets, files, cameras or batches
    asked_by: >-
      ^(?:rename|clone|duplicate|merge|combine|shuffle|encrypt|zip)(?: (?:the|this|these|all|two|2|both|my|our))* (?:data ?sets?|files?|images|frames|cameras?|batch(?:es)?|tags?|fields?)(?! with| into one class)|^(?:sort|order)(?: \w+){0,3} by (?:date|time|name|camera|size)
  measure_motion:
    do: measure speeds, distances or depth
    asked_by: >-
      (?:estimate|measure|compute|calculate)(?: \w+){0,3} (?:speeds?|distances?|depth|poses?)
