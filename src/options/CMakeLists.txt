caulk_layer(options caulk_base)
# It runs once for each command, and optimising its table takes longer than that ever saves.
target_compile_options(caulk_options PRIVATE -O0)
