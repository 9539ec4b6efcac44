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
  fine-?tune, fit, fix, flag, flip, fold, gather, generate, get, give, grab, grade, handle,
  harmoni[sz]e, hold, hunt, import, improve, increase, index, ingest, invert, keep, label, leave, let,
  lift, lighten, load, make, map, mark, measure, mend, merge, mirror, normali[sz]e, optimi[sz]e, order,
  output, oversample, package, pad, partition, pick, polish, prep, prepare, pre-?process, produce,
  pull, purge, put, rank, rate, read, rebalance, reduce, relabel, remove, rename, repair, replace,
  report, rescale, rescue, resize, restore, retrain, return, revert, roll, rotate, run, save, scale,
  score, see, segment, select, send, set, sharpen, shrink, simulate, skip, snapshot, sort, split,
  standardi[sz]e, stick, store, strip, summari[sz]e, synthesi[sz]e, tag, take, tell, test, throw, tidy,
  touch, train, treat, tune, turn, undo, unify, upload, upscale, use, validate, verify, weed, wipe,
  work, write, resolve, settle, untag
asking: >
  what, which, how, where, who, are, is, does, did, can, could, should, (?:i|we)(?:'d)? (?:need|want|would|like)
negation: don't, do not, never, no, not(?! enough), without, avoid, skip, nothing, nowhere, instead of, rather than
fillers: >
  and, but, so, also, then, now, next, first(?:ly)?, second(?:ly)?, finally, lastly, afterwards?, please,
  kindly, hey, hi, ok(?:ay)?, plus, (?:after|having done|following) (?:that|this), to (?:start|finish),
  (?:once|when) (?:that's|that is|it's|you're|you are)? ?(?:done|finished), (?:once|when) you have (?:them|it),
  (?:can|could|would|will) you, (?:i|we)(?:'d| would)? (?:need|want|like)(?: you)? to, let's, go ahead and,
  while you're at it, (?:start|begin|finish|end)(?: off| up)? (?:by|with), at the end, on top of that
# Nouns that name a step, so that "and a COCO export" is a clause although it has no verb.
deeds: export, report, augmentations?, snapshot, training run, dedup\w*, duplicate check
opening: >
  whatever, whichever, however you, (?:any|every|some)thing else, else, others?, further, the rest, remaining,
  up to you, your (?:choosing|choice|call|judge?ment|own), yourself, figure out, feel free, any (?:problems|issues),
  you (?:can )?(?:think|decide|choose|see fit|like|want|find|deem|pick|spot|notice|reckon|prefer),
  (?:as|if|where) (?:needed|necessary|appropriate|useful), best (?:\w+ )?(?:settings|parameters|options|way),
  (?:works?|suits?|fits?) best, sensible, makes sense
restraints: >
  leave(?!.*\bto you), just tell me, hands off, keep (?:the|every|all)\w*.*(?:as (?:it is|they are|is)|unchanged|untouched|intact),
  keep(?= (?:the |all |any |my |our )*(?:duplicates|dupes|copies)\W*$)
excepting: >
  except(?: for)?, excluding, apart from, other than, save for, with the exception of, (?<=all )but, (?<=everything )but
setting: >
  use, keep, set, make sure, make it, put, call, name, write, save, store, tag (?:them|it), stay, with, output,
  send, give me, return, show me

images: ones?, images?, photos?, photographs?, pictures?, frames?, shots?, samples?, footage, files, stuff, data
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
  coco, yolo(?:v?\d+)?, ultralytics, (?:pascal )?voc, pascal, cvat, kitti, csv, labelme, fiftyone, bdd, tfrecords?
outside: kaggle, hugging ?face, online, internet, web, public, external, outside, open datasets?, s3, minio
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
  least, at, please, only, just, use, instead
around_names: >
  the, all, every, any, both, a, one, single, just, class(?:es)?, labels?, categor\w+, names?, called, named,
  boxes, annotations
renaming: >
  merge, combine, rename, map, change, relabel, fold, collapse, replace, treat, turn, convert, group, unify,
  consolidate, put, make, call, lump, join
becomes: >
  (?:together )?(?:into|to|as|with|under), ->, →, should (?:all |both )?(?:be|become)(?: called| named)?, becomes?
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
  removing: delet|remov|drop|throw
  duplicates: dup(?:e|lic)|copies
  restoring: restor(?!ed)|enhanc(?!ed)
# What is left of a split's clause once its reader has taken the groupings that it knows.
unknown_groupings: by (?!class|label|categor|default)[a-z]\w*
