# Both stages with glmnet and stepAIC, on the given bootstraps. Prints the seconds of each.
suppressMessages({library(glmnet); library(MASS)})
folder <- commandArgs(TRUE)[1]
read <- function(name) as.matrix(read.csv(file.path(folder, paste0(name, ".csv")), header = FALSE))
x <- read("x"); y <- read("y")[, 1]; rows <- read("rows") + 1; folds <- read("folds") + 1
candidates <- read("candidates")[, 1] + 1

stage_one <- function(b) {
  xb <- x[rows[b, ], ]; yb <- y[rows[b, ]]
  ranks <- apply(xb, 2, rank)
  rho <- abs(cor(ranks))
  kept <- c()
  for (j in order(-abs(cor(ranks, yb)))) if (all(rho[j, kept] <= 0.8)) kept <- c(kept, j)
  coef(cv.glmnet(xb[, kept], yb, family = "binomial", foldid = folds[b, ]), s = "lambda.min")
}
stage_two <- function(b) {
  full <- glm(y ~ ., binomial, data.frame(y = y[rows[b, ]], x[rows[b, ], candidates]))
  stepAIC(full, scope = list(upper = formula(full)), direction = "both", trace = 0)
}
timed <- function(stage) system.time(for (b in seq_len(nrow(rows))) suppressWarnings(stage(b)))[[3]]
invisible(suppressWarnings(stage_one(1)))
cat(timed(stage_one) / nrow(rows), timed(stage_two) / nrow(rows), "\n")
