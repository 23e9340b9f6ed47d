# Rscript factors.R ITEMS SAMPLE CORES OUT: fits the sampled sets with psych, and prints the seconds that it took.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages({ library(psych); library(GPArotation) })
items <- read.csv(arguments[1])[-1]
fits <- read.csv(arguments[2])
correlations <- cor(items)
owners <- sub("_[0-9]+$", "", names(items))

fit_one <- function(row) {
  chosen <- owners %in% strsplit(fits$scales[row], "+", fixed = TRUE)[[1]]
  suppressWarnings(fa(correlations[chosen, chosen], fits$n_factors[row], n.obs = nrow(items), fm = "ml"))$objective
}
invisible(fit_one(1))  # Loading psych's code is no part of a fit, and would be scaled up with the rest.
seconds <- system.time(fits$psych <- unlist(parallel::mclapply(seq_len(nrow(fits)), fit_one, mc.cores = as.integer(arguments[3]))))
write.csv(fits, arguments[4], row.names = FALSE)
cat(seconds[["elapsed"]])
