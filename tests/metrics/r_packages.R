# Each function hands rows to one R package and gives back that package's own figures.

curve_of <- function(scores, truth) pROC::roc(truth, scores, levels = c(0, 1), direction = "<", quiet = TRUE)

proc_auc <- function(scores, truth) {
  curve <- curve_of(scores, truth)
  bounds <- as.numeric(pROC::ci.auc(curve, method = "delong"))
  list(value = bounds[2], low = bounds[1], high = bounds[3], standard_error = sqrt(pROC::var(curve, method = "delong")))
}

proc_test <- function(first, first_truth, second, second_truth, paired) {
  curves <- list(curve_of(first, first_truth), curve_of(second, second_truth))
  test <- pROC::roc.test(curves[[1]], curves[[2]], method = "delong", paired = paired)
  list(z = unname(test$statistic), p_value = test$p.value, interval = as.numeric(test$conf.int))
}

caret_statistics <- function(flagged, truth) {
  found <- caret::confusionMatrix(factor(as.integer(flagged), 1:0), factor(truth, 1:0), positive = "1")
  list(counts = as.vector(t(found$table)), statistics = as.list(c(found$overall, found$byClass)))
}

rocr_curves <- function(scores, truth, false_alarm, miss) {
  ranked <- ROCR::prediction(scores, truth)
  measure <- function(name, ...) ROCR::performance(ranked, name, ...)@y.values[[1]]
  list(
    threshold = ranked@cutoffs[[1]], recall = measure("tpr"), false_positive_rate = measure("fpr"),
    precision = measure("prec"), share_flagged = measure("rpp"), lift = measure("lift"),
    cost = measure("cost", cost.fp = false_alarm, cost.fn = miss), auc = measure("auc")
  )
}
