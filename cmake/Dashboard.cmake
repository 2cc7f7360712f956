# gpuscope_embed_dashboard(TARGET) bundles web/ and embeds the result. Its npm packages must be installed,
# which ./run and ./run-tests see to.
function(gpuscope_embed_dashboard target)
  find_program(NODE NAMES node nodejs REQUIRED)
  set(web "${PROJECT_SOURCE_DIR}/web")
  set(bundle "${PROJECT_BINARY_DIR}/web")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${web}/src/*")
  add_custom_command(
    OUTPUT "${bundle}/index.html" "${bundle}/app.js" "${bundle}/app.css"
    COMMAND "${NODE}" "${web}/build.mjs" "${bundle}"
    DEPENDS ${sources} "${web}/build.mjs" "${web}/package-lock.json"
    COMMENT "Bundling the dashboard"
    VERBATIM)
  gpuscope_embed(${target} dashboard_html "${bundle}/index.html")
  gpuscope_embed(${target} dashboard_js "${bundle}/app.js")
  gpuscope_embed(${target} dashboard_css "${bundle}/app.css")
endfunction()
