# A script for the tests, with each defect that parity can name planted in it. It lets parity be tested where the
# original script is absent. Where that is present, test_defects.py holds both to the same expectations.

table.at.threshold <- function(scores, truth, pos.label = TRUE, neg.label = FALSE, threshold = 0.5,
                               cost.fp = 1, cost.fn = 1, table.resolution = 0.1) {
  suppressPackageStartupMessages({
    library(ROCR)
    library(caret)
  })
  if (length(unique(truth)) < 2) return(print("It takes two label values."))

  # Planted: the label that sorts last leads, and a label that never occurs gets no row.
  last_first <- function(labels) factor(labels, sort(unique(labels), decreasing = TRUE))
  called <- c(neg.label, pos.label)[1 + (scores >= threshold)]
  crossed <- table(last_first(called), last_first(truth))
  print(crossed)
  if (nrow(crossed) == 2) print(confusionMatrix(crossed))

  # Planted: ROCR is not told which label is positive, and rounding decides between equal costs.
  ranked <- prediction(scores, truth)
  area <- unlist(performance(ranked, "auc")@y.values)
  cat("AUC:", area, "\n")
  for (axes in list(c("tpr", "fpr"), c("prec", "rec"), c("tpr", "rpp"))) plot(performance(ranked, axes[1], axes[2]))
  losses <- performance(ranked, "cost", cost.fp = cost.fp, cost.fn = cost.fn)
  plot(losses)
  cat("Optimal threshold:", unlist(losses@x.values)[order(unlist(losses@y.values))[1]], "\n")

  performance.by.probability(scores, truth == pos.label, table.resolution)
}

performance.by.probability <- function(scores, truth, resolution = 0.1) {
  # Planted: the last level is positive, and a row that falls between no two edges still counts as a case.
  actual <- as.integer(factor(truth)) == 2
  bin <- cut(scores, seq(0, 1, by = resolution))
  cases <- length(scores)

  from_the_top <- function(rows) rev(tabulate(bin[which(rows)], nlevels(bin)))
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
    Accuracy = total("TP", "TN") / cases, FPR = share("FP", "TN"), TNR = share("TN", "FP"),
    NPV = share("TN", "FN", if_empty = 1), RPP = total("TP", "FP") / cases, Cumulative.Gain = recall,
    row.names = NULL
  )
}
