#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "core/text.h"
#include "io/cells.h"

namespace flashgat {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kNone = std::string_view::npos;

// From 1, by a name or its first three letters or more; 0 if it is none of them.
int place_among(std::string_view word, std::initializer_list<std::string_view> names) {
  const auto* found =
      std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(word); });
  return word.size() < 3 || found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

struct DateParts {
  std::vector<std::string_view> numbers;
  int named_month = 0;
};

std::optional<DateParts> split_date(std::string_view text) {
  DateParts parts;
  for (size_t at = 0; (at = text.find_first_not_of(" -/.,", at)) != kNone;) {
    const bool numeric = kDigits.find(text[at]) != kNone;
    const size_t end =
        numeric ? text.find_first_not_of(kDigits, at) : text.find_first_of(" -/.,0123456789", at);
    const std::string_view word = text.substr(at, end - at);
    at += word.size();
    const int month =
        place_among(word, {"january", "february", "march", "april", "may", "june", "july", "august",
                           "september", "october", "november", "december"});
    if (numeric && word.size() <= 4) {
      parts.numbers.push_back(word);
    } else if (month > 0 && parts.named_month == 0) {
      parts.named_month = month;
    } else if (word != "st" && word != "nd" && word != "rd" && word != "th" &&
               place_among(word, {"monday", "tuesday", "wednesday", "thursday", "friday",
                                  "saturday", "sunday"}) == 0) {
      return {};
    }
  }
  return parts;
}

std::optional<double> parse_day(std::string_view text, bool day_first) {
  std::optional<DateParts> parts = split_date(text);
  if (!parts || parts->numbers.size() != (parts->named_month > 0 ? 2 : 3)) return {};
  std::vector<std::string_view>& fields = parts->numbers;  // to become day, month, year
  const bool dotted = text.find('.') != kNone && parts->named_month == 0;
  if (fields.front().size() == 4) {
    std::ranges::reverse(fields);
  } else if (!day_first && !dotted && parts->named_month == 0) {
    std::swap(fields[0], fields[1]);
  }
  const size_t year_digits = fields.back().size();
  if (year_digits % 2 != 0 || (dotted && year_digits == 2 && text.size() != 8))
    return {};  // 1.2.10
  const auto number = [](std::string_view digits) { return *parse_number<int>(digits); };
  int year = number(fields.back());
  if (year_digits == 2) year += year < 69 ? 2000 : 1900;  // as POSIX has it
  const int month = parts->named_month > 0 ? parts->named_month : number(fields[1]);
  if (month > 12 || number(fields[0]) > 31) return {};
  const auto date = std::chrono::year(year) / month / number(fields[0]);
  if (!date.ok()) return {};
  return std::chrono::sys_days(date).time_since_epoch().count();
}

// From hours[:minutes[:seconds]].
std::optional<double> parse_seconds(std::string_view text) {
  double seconds = 0;
  double unit = 3600;
  for (const std::string_view field : split(text, ':')) {
    const std::optional<double> value = parse_number<double>(field);
    if (!value || !(*value >= 0 && *value <= 61)) return {};
    seconds += *value * unit;
    unit /= 60;
  }
  return seconds;
}

// Seconds since midnight in UTC.
std::optional<double> parse_time(std::string_view text) {
  const size_t end = std::min(text.find_first_not_of("0123456789:."), text.size());
  std::optional<double> seconds = parse_seconds(text.substr(0, end));
  std::string_view rest = trim(text.substr(end));
  if (seconds && (rest.starts_with("am") || rest.starts_with("pm"))) {
    constexpr double kNoon = 12 * 3600;
    *seconds += (rest[0] == 'p' ? kNoon : 0) - (*seconds >= kNoon ? kNoon : 0);
    rest = trim(rest.substr(2));
  }
  if (!seconds || rest.empty() || rest == "z" || rest == "utc" || rest == "gmt") return seconds;
  const std::string_view zone = rest.substr(1);
  const bool compact = zone.size() == 4 && zone.find(':') == kNone;
  const std::optional<double> ahead = parse_seconds(
      compact ? fmt::format("{}:{}", zone.substr(0, 2), zone.substr(2)) : std::string(zone));
  if (!ahead || (rest[0] != '+' && rest[0] != '-')) return {};
  return *seconds - (rest[0] == '+' ? *ahead : -*ahead);
}

}  // namespace

std::optional<double> parse_date(std::string_view text, bool day_first) {
  if (text.size() < 6 || text.size() > 60) return {};
  const std::string lower = lower_case(text);
  const std::string_view all = lower;
  const size_t colon = all.find(':');
  if (colon == kNone) return parse_day(all, day_first);
  const size_t gap = colon == 0 ? kNone : all.find_last_not_of(kDigits, colon - 1);
  if (gap == kNone) return {};
  const std::optional<double> day = parse_day(all.substr(0, gap), day_first);
  const std::optional<double> seconds = parse_time(all.substr(gap + 1));
  return day && seconds ? std::optional(*day + *seconds / (24 * 3600)) : std::nullopt;
}

}  // namespace flashgat
