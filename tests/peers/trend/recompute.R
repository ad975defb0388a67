# Recomputes a trend's rates and paired changes with `survey`, from the export
# of each wave. Usage: Rscript recompute.R WAVES TREND, in the project's root.

suppressPackageStartupMessages(library(survey))

source("tests/peers/common/export.R")

folders <- commandArgs(trailingOnly = TRUE)
figures <- read_table(folders[2], "figures.csv")
paired <- read_table(folders[2], "paired.csv")
wave_names <- unique(figures$wave)

exports <- file.path(folders[1], wave_names, "export")
waves <- setNames(lapply(exports, read_export), wave_names)
sites <- waves[[1]]$sites
strata <- waves[[1]]$strata
for (wave in waves) stopifnot(identical(wave$sites$domain, sites$domain))

in_all <- function(members, flags) Reduce(`&`, lapply(waves[members], flags))

# The mean of each column of `values` among the sites that are in the
# denominator in all `members`, within the sites that they all looked for.
estimate <- function(members, denominator, values, group) {
  looked_for <- in_all(members, function(wave) wave$looked_for)
  known <- in_all(members, function(wave) wave$among[[denominator]])
  known <- (known & (group == "" | sites$stratum == group))[looked_for]
  if (!any(known)) {
    return(NULL)
  }
  stratum <- sites$stratum[looked_for]
  population <- strata$eligible_population[match(stratum, strata$stratum)]
  frame <- data.frame(stratum, population = as.numeric(population))
  design <- svydesign(~1, strata = ~stratum, fpc = ~population, data = frame)
  values <- values[looked_for, , drop = FALSE][known, , drop = FALSE]
  # Most columns repeat another, and `survey` computes all their covariances.
  keys <- apply(values, 2, paste, collapse = " ")
  means <- svymean(values[, !duplicated(keys), drop = FALSE], design[known, ])
  at <- match(keys, unique(keys))
  list(
    names = colnames(values), of = sum(known),
    mean = coef(means)[at], error = SE(means)[at]
  )
}

compared <- c(figures = 0, changes = 0, uncertain = 0)
expect <- function(kind, rows, column, theirs) {
  if (is.null(theirs)) {
    ours <- rows$of[rows$subject %in% c("GPTBot", "llms-txt")]
    return(stopifnot(length(ours) > 0, ours == 0))
  }
  rows <- rows[match(theirs$names, paste(rows$measure, rows$subject)), ]
  agrees <- rows$of == theirs$of & rows$weighted == "true" &
    abs(as.numeric(rows[[column]]) - theirs$mean) < 1e-8 &
    abs(as.numeric(rows$standard_error) - theirs$error) < 1e-8
  wrong <- is.na(agrees) | !agrees
  if (any(wrong)) {
    print(head(cbind(rows, as.data.frame(theirs))[wrong, ]))
    stop("survey disagrees")
  }
  compared[kind] <<- compared[kind] + nrow(rows)
  compared["uncertain"] <<- compared["uncertain"] + sum(theirs$error > 0)
}

check_rates <- function(rates, denominator, group) {
  for (name in wave_names) {
    for (panel in c("all", "balanced")) {
      members <- if (panel == "all") name else wave_names
      rows <- rates[rates$wave == name & rates$panel == panel, ]
      yes <- waves[[name]]$yes[[denominator]]
      theirs <- estimate(members, denominator, yes, group)
      expect("figures", rows, "rate", theirs)
    }
  }
}

pairs <- unique(paired[c("from_wave", "to_wave")])
check_changes <- function(changes, denominator, group) {
  yes <- function(name) waves[[name]]$yes[[denominator]]
  for (at in seq_len(nrow(pairs))) {
    from <- pairs$from_wave[at]
    to <- pairs$to_wave[at]
    rows <- changes[changes$from_wave == from & changes$to_wave == to, ]
    theirs <- estimate(c(from, to), denominator, yes(to) - yes(from), group)
    expect("changes", rows, "change", theirs)
  }
}

for (denominator in names(waves[[1]]$among)) {
  for (group in c("", strata$stratum)) {
    here <- function(table) {
      table[table$denominator == denominator & table$group == group, ]
    }
    check_rates(here(figures), denominator, group)
    check_changes(here(paired), denominator, group)
  }
}

# The waves must put every part of the weighting in play.
statuses <- unlist(lapply(waves, function(wave) wave$sites$status))
stopifnot(
  nrow(pairs) == length(waves),
  c("not-captured", "not-reached") %in% statuses,
  any(strata$excluded != "0"),
  compared > 5000
)
cat(sprintf(
  "survey agrees on %d rates and %d changes; %d have a standard error.\n",
  compared["figures"], compared["changes"], compared["uncertain"]
))
