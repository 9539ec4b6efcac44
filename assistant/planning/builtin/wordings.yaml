# The choices for which $name stands in the phrasebook's patterns, parted by bars.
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
