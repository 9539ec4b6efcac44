# The sets under Datumaro's tests/assets that have image files and labels in two dimensions, with
# the arguments that its own tests read them by. It cannot read those that have no format.
#
# Where Datumaro reads less than the files hold, `also` has the classes or images that it leaves
# out, and `by_class` says that it gives one mask for all objects of a class.

ade20k2017_dataset/dataset: {format: ade20k2017}
ade20k2017_dataset/dataset_with_meta_file: {format: ade20k2017}
ade20k2020_dataset/dataset: {format: ade20k2020}
ade20k2020_dataset/dataset_with_meta_file: {format: ade20k2020}
align_celeba_dataset/dataset: {format: align_celeba}
align_celeba_dataset/dataset_with_meta_file: {format: align_celeba}
ava_dataset: {format: ava}
camvid_dataset: {format: camvid}
celeba_dataset/dataset: {format: celeba}
celeba_dataset/dataset_with_meta_file: {format: celeba}
cityscapes_dataset/dataset: {format: cityscapes}
cityscapes_dataset/train_dataset: # It reads the labelTrainIds files, and we the instanceIds.
  format: cityscapes
  by_class: true
  also: [out of roi, ego vehicle]
coco_dataset/coco: # It reads the instances, and not the other files beside them.
  format: coco
  also: [a, b]
coco_dataset/coco_captions: {format: coco}
coco_dataset/coco_image_info: {format: coco}
coco_dataset/coco_instances: {format: coco}
coco_dataset/coco_labels: {format: coco}
coco_dataset/coco_panoptic: # One mask covers only the left half of its image.
  format: coco
  has_small_masks: true
coco_dataset/coco_person_keypoints: {format: coco}
coco_dataset/coco_roboflow: {format: roboflow_coco}
coco_dataset/coco_stuff: {format: coco}
coco_dataset/mmdet_coco: {format: mmdet_coco}
common_semantic_segmentation_dataset/dataset: {format: common_semantic_segmentation}
common_semantic_segmentation_dataset/non_standard_dataset:
  format: common_semantic_segmentation
  options: {image_prefix: image_, mask_prefix: gt_}
common_super_resolution_dataset: {}
cvat_dataset/for_images/export_project: {format: cvat}
cvat_dataset/for_images/export_task: {format: cvat}
cvat_dataset/for_video: {format: cvat}
datumaro_dataset/legacy: {format: datumaro}
dota_dataset: {format: dota}
icdar_dataset/text_localization: {format: icdar_text_localization}
icdar_dataset/text_segmentation: {format: icdar_text_segmentation}
icdar_dataset/word_recognition: {format: icdar_word_recognition}
imagenet_dataset: {format: imagenet}
imagenet_subsets_dataset: {format: imagenet_with_subset_dirs}
imagenet_txt_dataset/basic: {format: imagenet_txt}
kaggle_dataset/image_csv:
  format: kaggle_image_csv
  images: images
  paths: {ann_file: ann.csv}
  options: {columns: {media: image_name, label: label_name}}
kaggle_dataset/image_csv_det:
  format: kaggle_image_csv
  images: images
  paths: {ann_file: ann.csv}
  options:
    columns: {media: image_name, label: label_name, bbox: {x1: x1, y1: y1, x2: x2, y2: y2}}
kaggle_dataset/image_csv_multi_label:
  format: kaggle_image_csv
  images: images
  paths: {ann_file: ann.csv}
  options: {columns: {media: image_name, label: [dog, cat, person]}}
kaggle_dataset/image_mask:
  format: kaggle_image_mask
  images: images
  paths: {mask_path: masks}
kaggle_dataset/image_mask_with_labelmap:
  format: kaggle_image_mask
  images: images
  paths: {mask_path: masks, labelmap_file: labelmap.csv}
kaggle_dataset/image_txt:
  format: kaggle_image_txt
  images: images
  paths: {ann_file: ann.txt}
  options: {columns: {media: 0, label: 1}}
kaggle_dataset/image_txt_det:
  format: kaggle_image_txt
  images: images
  paths: {ann_file: ann.txt}
  options: {columns: {media: 0, label: 1, bbox: {x1: 2, y1: 3, x2: 4, y2: 5}}}
kaggle_dataset/relaxed_coco:
  format: kaggle_coco
  paths: {ann_file: annotations.json}
kaggle_dataset/relaxed_voc1:
  format: kaggle_voc
  images: images
  paths: {ann_path: annotations}
kaggle_dataset/relaxed_voc2:
  format: kaggle_voc
  paths: {ann_path: .}
kaggle_dataset/relaxed_yolo:
  format: kaggle_yolo
  paths: {ann_path: .}
kitti_dataset/kitti_3d: {format: kitti3d}
kitti_dataset/kitti_3d_with_subset: {format: kitti3d}
kitti_dataset/kitti_detection: {format: kitti}
kitti_dataset/kitti_segmentation: {format: kitti}
labelme_dataset: {format: label_me}
lfw_dataset: {format: lfw}
mapillary_vistas_dataset: {format: mapillary_vistas_instances}
market1501_dataset: {format: market1501}
mars_dataset: {format: mars}
mot_dataset/mot_seq: {format: mot_seq}
mots_dataset: {format: mots}
mpii_dataset: {format: mpii}
mpii_json_dataset/dataset_with_numpy_files: {format: mpii_json}
mpii_json_dataset/dataset_wo_numpy_files: {format: mpii_json}
mvtec_dataset/category_0: {format: mvtec_segmentation}
open_images_dataset/v5: {format: open_images}
open_images_dataset/v6:
  format: open_images
  class_names: annotations/oidv6-class-descriptions.csv
roboflow_dataset/coco: {format: roboflow_coco}
roboflow_dataset/createml: # It takes x and y for a corner, and Create ML for the centre.
  format: roboflow_create_ml
  has_centres: true
roboflow_dataset/multiclass: {format: roboflow_multiclass}
roboflow_dataset/voc: {format: roboflow_voc}
roboflow_dataset/yolo: {format: roboflow_yolo}
roboflow_dataset/yolo_obb: {format: roboflow_yolo_obb}
segment_anything_dataset: {format: segment_anything}
synthia_dataset/al: {format: synthia_al}
synthia_dataset/rand: {}
synthia_dataset/rand_custom_labelmap: {format: synthia_rand}
synthia_dataset/rand_meta_file: {format: synthia_rand}
synthia_dataset/sf: {format: synthia_sf}
vgg_face2_dataset: {format: vgg_face2}
voc_dataset/voc_dataset1: {format: voc, also: [head]}
voc_dataset/voc_dataset3: {format: voc}
vott_csv_dataset/dataset: {format: vott_csv}
vott_csv_dataset/dataset_with_meta_file: {format: vott_csv, also: [img0003.jpg, img0004.jpg]}
vott_json_dataset/dataset: {format: vott_json}
vott_json_dataset/dataset_with_meta_file: {format: vott_json}
widerface_dataset: {format: wider_face}
yolo_dataset/annotations: {format: yolo}
yolo_dataset/labels: {format: yolo}
yolo_dataset/strict: {format: yolo}
