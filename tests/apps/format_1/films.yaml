# Generated data. The programs of commit 8ebb06c, which wrote model format 1, trained the four models here on it.
# Each model's metadata has its flags, and the CSV file of the same name is that run's predictions.csv.
nodes:
  movie: {features: features.txt, labels: labels.txt}
edges:
  - {name: stars, from: movie, to: actor, file: stars.txt}
