# Loads this export with the types that codebook.csv gives. The next export replaces this file.
#
#   source("export/load.R")
#   d <- load_export("export")            # the included; load_export("export", "all") for everyone
#   names(d)                              # participants, responses, and a table for each step
#   trials <- with_people(d, "reversal")  # each trial beside its person's condition and scores
#   as_labels(d$responses$mood_1)         # a factor of the options' wording
#
# CSV needs no package; xlsx needs readxl, and Parquet needs arrow.

load_export <- function(folder = ".", sample = "clean", tables = NULL) {
  codebook <- read_text_table(file.path(folder, "codebook.csv"))
  if (!is.null(tables)) codebook <- codebook[codebook$table %in% tables, ]
  if (file.exists(file.path(folder, "dataset_description.json"))) folder <- file.path(folder, "data")
  by_table <- split(codebook, factor(codebook$table, unique(codebook$table)))
  lapply(by_table, function(columns) read_typed(file.path(folder, sample, columns$file[1]), columns))
}

with_people <- function(d, table) {
  people <- d$participants[match(d[[table]]$participant, d$participants$participant), ]
  data.frame(d[[table]], people[setdiff(names(people), names(d[[table]]))], row.names = NULL, check.names = FALSE)
}

as_labels <- function(x) factor(x, attr(x, "labels"), names(attr(x, "labels")))

read_typed <- function(path, columns) {
  text <- columns$type == "text"
  data <- as.data.frame(switch(tools::file_ext(path),
    csv = read_text_table(path, ifelse(text, "character", "numeric")),
    xlsx = readxl::read_xlsx(path, col_types = ifelse(text, "text", "numeric"), trim_ws = FALSE),
    parquet = arrow::read_parquet(path)
  ))
  data[] <- Map(described, data, columns$type, columns$labels, columns$description)
  data
}

# Only an empty cell is missing, so that a typed "NA" stays. The apostrophe that guards against formulas comes off.
read_text_table <- function(path, classes = "character") {
  data <- read.csv(path, colClasses = classes, na.strings = "", encoding = "UTF-8", check.names = FALSE)
  data[] <- lapply(data, function(x) if (is.character(x)) sub("^'(['\t\r\n]|\\s*[=+@-])", "\\1", x, perl = TRUE) else x)
  data
}

described <- function(x, type, labels, description) {
  labels <- if (!is.na(labels)) strsplit(labels, " | ", fixed = TRUE)[[1]]
  if (type == "text") {
    if (length(labels)) x <- factor(x, labels)
  } else {
    x <- as.numeric(x)
    if (type != "number" && all(abs(x) < 2^31, na.rm = TRUE)) x <- as.integer(x)
    if (length(labels)) attr(x, "labels") <- setNames(as.numeric(sub(" = .*", "", labels)), sub("^\\S+ = ", "", labels))
  }
  structure(x, label = description)
}
