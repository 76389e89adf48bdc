#pragma once

#include <string>

#include "cli/flags/flag.h"

namespace bellows::cli {

// For a terminal. Needless flags are only named.
std::string help_text(const FlagTable& table);

// Markdown: a heading and a table for each section.
std::string flags_markdown(const FlagTable& table);
std::string settings_markdown();

}  // namespace bellows::cli
