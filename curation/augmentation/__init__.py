"""Makes changed copies of images, with their labels."""
