# evreport's reference in R: what parity runs where no script is named.
#
# It has the two entry points of Rafal Lukawiecki's classifier-performance script, so that parity can call either.
# The figures come from ROCR, caret and base R, and none of that script's defects is built in.

table.at.threshold <- function(scores, truth, pos.label = TRUE, neg.label = FALSE, threshold = 0.5,
                               cost.fp = 1, cost.fn = 1, table.resolution = 0.1) {
  suppressPackageStartupMessages({
    library(ROCR)
    library(caret)
  })
  actual <- truth == pos.label
  as_class <- function(is_positive) factor(is_positive, c(TRUE, FALSE), c(pos.label, neg.label))
  print(confusionMatrix(as_class(scores >= threshold), as_class(actual)))

  ranked <- prediction(scores, actual, label.ordering = c(FALSE, TRUE))
  cat("AUC:", performance(ranked, "auc")@y.values[[1]], "\n")
  for (axes in list(c("tpr", "fpr"), c("prec", "rec"), c("tpr", "rpp"))) plot(performance(ranked, axes[1], axes[2]))
  plot(performance(ranked, "cost", cost.fp = cost.fp, cost.fn = cost.fn))

  # Costs that differ only by rounding tie, and the highest threshold among them wins.
  loss <- ranked@fp[[1]] * cost.fp + ranked@fn[[1]] * cost.fn
  cat("Optimal threshold:", max(ranked@cutoffs[[1]][loss <= min(loss) * (1 + 1e-15)]), "\n")

  performance.by.probability(scores, actual, table.resolution)
}

# Only probabilities get a table.
performance.by.probability <- function(scores, truth, resolution = 0.1, pos.label = TRUE) {
  if (any(scores < 0 | scores > 1)) return(NULL)
  actual <- truth == pos.label
  steps <- 0:ceiling(1 / resolution - 1e-9)
  # Dividing whole numbers gives the nearest double to each edge; multiplying by the resolution does not.
  scale <- Find(function(k) abs(k * resolution - round(k * resolution)) < 1e-11, seq_len(1e5), nomatch = 1e9)
  edges <- pmin(steps * round(scale * resolution) / scale, 1)
  bin <- cut(scores, edges, include.lowest = TRUE)
  from_the_top <- function(rows) rev(tabulate(bin[rows], nlevels(bin)))

  hits <- from_the_top(actual)
  false_alarms <- from_the_top(!actual)
  counts <- cbind(TP = cumsum(hits), FP = cumsum(false_alarms))
  counts <- cbind(counts, TN = sum(false_alarms) - counts[, "FP"], FN = sum(hits) - counts[, "TP"])
  total <- function(...) rowSums(counts[, c(...), drop = FALSE])
  share <- function(cell, rest, if_empty = NaN) replace(total(cell) / total(cell, rest), !total(cell, rest), if_empty)

  precision <- share("TP", "FP", if_empty = 1)
  recall <- share("TP", "FN")
  data.frame(
    Probability.Bin = rev(levels(bin)), Positive.Examples = hits, Negative.Examples = false_alarms, counts,
    Precision = precision, Recall = recall, F1.Score = 2 * precision * recall / (precision + recall),
    Accuracy = total("TP", "TN") / length(scores), FPR = share("FP", "TN"), TNR = share("TN", "FP"),
    NPV = share("TN", "FN", if_empty = 1), RPP = total("TP", "FP") / length(scores), Cumulative.Gain = recall,
    row.names = NULL
  )
}
