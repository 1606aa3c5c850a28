# One raw table with a row per film: its genres, its director and three of its actors.
nodes:
  movie:
    file: movie_metadata.csv
    id: [movie_title, title_year]  # Remakes share a title.
    repeated_ids: keep_first       # Some films were scraped twice.
    numeric: [title_year, duration, imdb_score]
    categorical: [color, content_rating, country, language]
    text: [plot_keywords, movie_title]
    max_words: 2000
    label: genres
    task: multilabel
edges:
  - name: stars
    from: movie
    to: actor
    file: movie_metadata.csv
    columns: [[movie_title, title_year], [actor_1_name, actor_2_name, actor_3_name]]
  - name: directed_by
    from: movie
    to: director
    file: movie_metadata.csv
    columns: [[movie_title, title_year], director_name]
metapaths: [movie-actor-movie, movie-director-movie, movie-actor, movie-director]
link: stars
download:
  credit: 'The IMDB 5000 movie data set, as published with Fu et al., "MAGNN: Metapath Aggregated Graph Neural Network for Heterogeneous Graph Embedding"'
  files:
    - name: movie_metadata.csv
      url: https://raw.githubusercontent.com/cynricfu/MAGNN/b8557f58ae04a7fe3e7a9fde64ea87c81b331efe/data/raw/IMDB/movie_metadata.csv
      sha256: 74e4a9af314eea255147a6d48a5678ad7d0be3cb8ba3fdb819ef6edddb36e2ca
