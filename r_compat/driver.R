# The R side of a call. Names and arguments arrive as data, and are never parsed.

# Charts go nowhere, so that no Rplots.pdf appears beside a script.
options(device = function(...) grDevices::pdf(NULL))

# Any value as its type, its bare data, and the names and values of its attributes.
flatten <- function(value) {
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  if (is.symbol(value) || is.language(value)) value <- paste(deparse(value), collapse = "\n")
  extras <- as.list(attributes(value))
  kind <- typeof(value)
  if (kind == "S4") return(flatten(extras[names(extras) != "class"]))
  if (!kind %in% c("NULL", "logical", "integer", "double", "character", "list")) {
    stop("R returned a value of type '", kind, "', which has no counterpart in Python. ",
         "Return numbers, text, lists or data frames.", call. = FALSE)
  }
  if (is.data.frame(value) && .row_names_info(value) <= 0) extras$row.names <- NULL
  extras <- extras[names(extras) %in% c("names", "dim", "dimnames", "class", "levels", "row.names", "tzone")]
  if (!is.null(attributes(value))) attributes(value) <- NULL
  data <- switch(kind, list = lapply(value, flatten), character = as_utf8(value), logical = as.integer(value), value)
  list(kind, data, as.character(names(extras)), lapply(extras, flatten))
}

as_utf8 <- function(text) {
  # Under cron the locale is C, where R would spell out the bytes of UTF-8 text.
  unmarked <- Encoding(text) == "unknown" & validUTF8(text)
  if (any(unmarked)) Encoding(text)[unmarked] <- "UTF-8"
  iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte")
}

find_function <- function(name) {
  parts <- strsplit(name, "::", fixed = TRUE)[[1]]
  if (length(parts) == 2) return(getExportedValue(parts[1], parts[2]))
  found <- get0(name, globalenv(), mode = "function")
  if (is.null(found)) stop("could not find function \"", name, "\"", call. = FALSE)
  found
}

# Arguments are passed by symbol: a function that deparses its call would otherwise spell out a million numbers.
invoke <- function(name, arguments) {
  symbols <- sprintf("argument%d", seq_along(arguments))
  frame <- list2env(`names<-`(arguments, symbols), parent = globalenv())
  assign(name, find_function(name), frame)
  eval(as.call(c(as.name(name), `names<-`(lapply(symbols, as.name), names(arguments)))), frame)
}

answer <- function(name, arguments, wanted) {
  warnings <- character()
  keep <- function(warning) {
    # A script may ask, with options(warn = 2), that warnings stop it.
    if (getOption("warn") >= 2) return()
    warnings <<- union(warnings, conditionMessage(warning))
    tryInvokeRestart("muffleWarning")
  }
  outcome <- tryCatch(
    {
      value <- withCallingHandlers(invoke(name, arguments), warning = keep)
      list(flatten(if (wanted) value), flatten(NULL))
    },
    error = function(error) list(flatten(NULL), flatten(conditionMessage(error)))
  )
  list("list", c(outcome, list(flatten(as.list(warnings)))), character(), list())
}
