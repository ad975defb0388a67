# Reads a CSV export into each site's answers, named as in figures.csv.

read_table <- function(...) {
  read.csv(file.path(...), colClasses = "character", na.strings = character())
}

# A matrix of sites by "measure subject", from the export's words.
crawler_answers <- function(domains, tokens) {
  is_nearly_full <- tokens$nearly_full == "true"
  is_partial <- tokens$explicit == "partial-disallow"
  is_ai <- startsWith(tokens$purpose, "ai-")
  counts_for_operator <- is_ai | !tokens$operator %in% tokens$operator[is_ai]
  subjects <- factor(c(
    tokens$token,
    paste0("purpose:", tokens$purpose),
    ifelse(counts_for_operator, paste0("operator:", tokens$operator), NA),
    ifelse(is_ai, "any-ai", NA)
  ))
  sites <- factor(rep(tokens$domain, 4), levels = domains)
  for_any <- function(rule) {
    holds <- rep(rule, 4)
    unclass(table(sites[holds], subjects[holds])) > 0
  }
  named <- for_any(tokens$explicit != "not-named")
  full <- for_any(tokens$explicit == "full-disallow")
  # Of several tokens, the strictest rule counts.
  nearly_full <- for_any(is_partial & is_nearly_full) & !full
  partial <- for_any(is_partial) & !full & !nearly_full
  rules <- list(
    named = named,
    explicit = full,
    "nearly-full" = nearly_full,
    partial = partial,
    allowed = named & !full & !nearly_full & !partial,
    effective = for_any(tokens$effective == "full-disallow"),
    strict = for_any(tokens$effective_strict == "true")
  )
  do.call(cbind, lapply(names(rules), function(rule) {
    yes <- rules[[rule]]
    colnames(yes) <- paste(rule, colnames(yes))
    yes + 0
  }))
}

# For each denominator, who is in it and what they answered.
read_export <- function(export) {
  sites <- read_table(export, "sites.csv")
  tokens <- read_table(export, "domain_tokens.csv")
  crawlers <- crawler_answers(sites$domain, tokens)
  requests <- read_table(export, "requests.csv")
  llms <- requests[requests$probe == "llms-txt", ]
  has <- function(flag) sites$domain %in% llms$domain[llms[[flag]] == "true"]
  files <- cbind(has("present"), has("valid")) + 0
  colnames(files) <- c("present llms-txt", "valid llms-txt")
  list(
    sites = sites,
    strata = read_table(export, "strata.csv"),
    looked_for = sites$status %in% c("collected", "not-captured"),
    among = list(
      "robots-obtained" = sites$robots_obtained == "true",
      "robots-known" = sites$robots_known == "true",
      "probe-observed" = has("observed")
    ),
    yes = list(
      "robots-obtained" = crawlers,
      "robots-known" = crawlers,
      "probe-observed" = files
    )
  )
}
