# Runs an unmodified script and keeps, at full precision, what it would only print or plot.
# All of this sits below the global environment, out of reach of the script's names and of rm(list = ls()).
local(envir = attach(NULL, name = "evreport"), {
  .seen <- new.env()
  .routines <- c("table.at.threshold", "performance.by.probability")

  .defines <- function(name) exists(name, globalenv(), mode = "function", inherits = FALSE)

  .keep_first <- function(name, value) if (is.null(.seen[[name]])) .seen[[name]] <- value

  .plain_table <- function(x) {
    list(rows = as.list(rownames(x)), columns = as.list(colnames(x)), counts = as.list(as.vector(x)))
  }

  .likeness <- function(frame) sum(c("Probability.Bin", "Positive.Examples", "TP", "Recall") %in% names(frame))

  # Gives whether `x` was one of the results.
  .note_result <- function(x) {
    if (inherits(x, "confusionMatrix")) {
      .keep_first("contingency", .plain_table(x$table))
      .keep_first("positive", x$positive)
      .keep_first("statistics", as.list(c(x$overall, x$byClass)))
    } else if (is.table(x) && length(dim(x)) == 2) {
      .keep_first("contingency", .plain_table(x))
    } else if (is.data.frame(x)) {
      # A script may print other frames on its way to the table.
      if (.likeness(x) >= .likeness(.seen$bins)) {
        .seen$bins <- stats::setNames(lapply(x, function(column) as.vector(unlist(column))), make.unique(names(x)))
      }
    } else {
      return(FALSE)
    }
    TRUE
  }

  # A number is known by the words before it.
  .note_numbers <- function(...) {
    parts <- list(...)
    for (place in seq_along(parts)[-1]) {
      words <- parts[[place - 1]]
      number <- parts[[place]]
      if (is.character(words) && length(words) == 1 && is.numeric(number) && length(number) == 1) {
        if (grepl("\\bAUC\\b", words)) .keep_first("auc", as.double(number))
        if (grepl("optimal threshold", words, ignore.case = TRUE)) .keep_first("optimal", as.double(number))
      }
    }
  }

  .note_curve <- function(x) {
    curve <- list(x.name = x@x.name, y.name = x@y.name, x = x@x.values, y = x@y.values, cutoffs = x@alpha.values)
    .seen$curves <- c(.seen$curves, list(lapply(curve, function(part) unname(unlist(part)))))
  }

  # Puts `wrap(original)` in the way of a function. Packages that the script attaches later stay behind it.
  .intercept <- function(name, wrap) {
    own <- get0(name, globalenv(), mode = "function", inherits = FALSE)
    original <- function(...) (if (is.null(own)) get(name, parent.env(globalenv()), mode = "function") else own)(...)
    assign(name, wrap(original), globalenv())
  }

  evreport_forget <- function() rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())

  # Call it once the script is sourced. Gives the routines that the script defines.
  evreport_watch <- function() {
    defined <- Filter(.defines, .routines)
    if (!.defines(.routines[2])) assign(.routines[2], function(...) NULL, globalenv())
    .intercept("print", function(original) function(x, ...) if (.note_result(x)) invisible(x) else original(x, ...))
    .intercept("plot", function(original) function(x, ...) {
      if (missing(x)) return(original(...))
      if (!inherits(x, "performance")) return(original(x, ...))
      .note_curve(x)
      # An empty chart, for titles and legends to go on.
      graphics::plot.new()
    })
    for (name in c("paste", "paste0", "cat", "message")) {
      .intercept(name, function(original) function(...) {
        .note_numbers(...)
        original(...)
      })
    }
    as.list(defined)
  }

  # `given` is what the user set. Of `usual`, a routine gets only what it has no default for.
  evreport_run <- function(routine, scores, is.positive, labels, given, usual) {
    rm(list = ls(.seen), envir = .seen)
    on.exit(grDevices::graphics.off())
    called <- get(routine, globalenv(), mode = "function")
    required <- names(Filter(function(default) identical(default, quote(expr = )), formals(called)))
    if ("pos.label" %in% names(formals(called))) given$pos.label <- labels[1]
    arguments <- c(alist(scores, truth), given, usual[setdiff(intersect(names(usual), required), names(given))])
    truth <- labels[2L - is.positive]
    .note_result(do.call(called, arguments))
    c(as.list(.seen), list(labels = as.list(as.character(labels)), positive.sorts.last = order(labels)[2] == 1))
  }

  evreport_packages <- function() {
    attached <- setdiff(.packages(), c("base", getOption("defaultPackages")))
    # caret takes kappa from e1071 without attaching it.
    names <- sort(union(attached, intersect("e1071", loadedNamespaces())))
    stats::setNames(lapply(names, function(name) unname(getNamespaceVersion(name))), names)
  }
})
