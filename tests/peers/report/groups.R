# Recomputes a report's rates by group, and their differences, with `survey`.
# Usage: Rscript groups.R DATA_DIR COVARIATES, in the project's root.

suppressPackageStartupMessages(library(survey))
source("tests/peers/common/export.R")

paths <- commandArgs(trailingOnly = TRUE)
study <- read_export(file.path(paths[1], "export"))
figures <- read_table(paths[1], "report", "figures.csv")
differences <- read_table(paths[1], "report", "differences.csv")
covariates <- read_table(paths[2])

sites <- study$sites[study$looked_for, ]
at <- match(sites$stratum, study$strata$stratum)
sites$population <- as.numeric(study$strata$eligible_population[at])
design <- svydesign(~1, strata = ~stratum, fpc = ~population, data = sites)

joined <- covariates$country[match(sites$domain, covariates$domain)]
columns <- list(
  stratum = sites$stratum,
  trade = sites$trade,
  country = ifelse(is.na(joined), "", joined),
  tld = sub(".*[.]", "", sites$domain),
  language = sites$primary_language,
  cdn = sites$cdn
)
members <- function(by, group) {
  if (by == "top") {
    return(as.numeric(sites$rank) <= as.numeric(group))
  }
  columns[[by]] == group
}

# Who of a group is in the denominator of a table's row, and who says yes.
answers <- function(row, group) {
  known <- study$among[[row$denominator]][study$looked_for]
  known <- known & members(row$by, group)
  yes <- study$yes[[row$denominator]][study$looked_for, ]
  list(known = known, yes = yes[, paste(row$measure, row$subject)] * known)
}

subjects <- c("any-ai", "purpose:ai-search", "GPTBot", "llms-txt")
chosen <- function(table) {
  is_checked <- mapply(
    function(denominator, name) name %in% colnames(study$yes[[denominator]]),
    table$denominator, paste(table$measure, table$subject)
  )
  table[is_checked & table$by != "" & table$subject %in% subjects, ]
}
expect <- function(row, ours, theirs) {
  if (any(abs(as.numeric(row[ours]) - theirs) > 1e-7)) {
    print(list(row, theirs))
    stop("survey disagrees")
  }
}

figures <- chosen(figures[figures$subject %in% subjects, ])
for (at in seq_len(nrow(figures))) {
  row <- figures[at, ]
  it <- answers(row, row$group)
  expect(row, c("count", "of"), c(sum(it$yes), sum(it$known)))
  if (any(it$known)) {
    mean <- svymean(matrix(it$yes[it$known]), design[it$known, ])
    expect(row, c("rate", "standard_error"), c(coef(mean), SE(mean)))
  }
}

key <- function(rows, group) {
  paste(rows$by, group, rows$measure, rows$subject, rows$denominator)
}
keys <- key(figures, figures$group)
differences <- chosen(differences[differences$subject %in% subjects, ])
correlated <- 0
for (at in seq_len(nrow(differences))) {
  row <- differences[at, ]
  ours <- answers(row, row$group)
  theirs <- answers(row, row$versus)
  sums <- cbind(a = ours$yes, m = ours$known, b = theirs$yes, n = theirs$known)
  rates <- svycontrast(
    svytotal(sums, design),
    list(p = quote(a / m), q = quote(b / n), d = quote(a / m - b / n))
  )
  spread <- sqrt(pmax(diag(vcov(rates)), 0))
  expect(row, c("difference", "standard_error"), c(coef(rates)[3], spread[3]))

  r <- if (all(spread[1:2] > 1e-9)) vcov(rates)[1, 2] / prod(spread[1:2]) else 0
  correlated <- correlated + (abs(r) > 0.01)
  if (row$by == "top") next

  # The manual's formula, from the two rates' intervals and survey's covariance.
  both <- figures[match(key(row, c(row$group, row$versus)), keys), ]
  below <- as.numeric(both$rate) - as.numeric(both$low)
  above <- as.numeric(both$high) - as.numeric(both$rate)
  reach <- function(x, y) sqrt(max(x^2 + y^2 - 2 * r * x * y, 0))
  ends <- c(-reach(below[1], above[2]), reach(above[1], below[2]))
  expect(row, c("low", "high"), coef(rates)[3] + ends)
}

stopifnot(
  c("trade", "country", "tld", "top", "stratum") %in% differences$by,
  "NA" %in% figures$group,
  correlated > 20
)
cat(sprintf(
  "survey agrees on %d rates and %d differences; %d are of correlated rates.\n",
  nrow(figures), nrow(differences), correlated
))
