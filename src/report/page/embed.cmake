# Puts the page's style and scripts into its HTML, and that into the library as one string.
function(read_page_files variable)
  set(all "")
  foreach(name ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/${name})
    file(READ ${CMAKE_CURRENT_LIST_DIR}/${name} text)
    string(APPEND all "${text}")
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

block()
  read_page_files(page page.html)
  read_page_files(style style.css)
  read_page_files(script elements.js chart.js overview.js map.js layout.js explorer.js main.js)
  string(REPLACE "/* style */" "${style}" page "${page}")
  string(REPLACE "/* script */" "${script}" page "${page}")
  file(CONFIGURE OUTPUT page_template.cpp @ONLY CONTENT [[
#include "report/page_template.h"
constexpr std::string_view kPage = R"page(@page@)page";
std::string_view flashgat::page_template() { return kPage; }
]])
endblock()
