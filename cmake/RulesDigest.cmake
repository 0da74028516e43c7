# Writes OUTPUT, a source file that holds one digest of the FILES.
foreach(path ${FILES})
  file(SHA256 ${path} one)
  string(SHA256 all "${all}${one}")
endforeach()
file(WRITE ${OUTPUT} "namespace caulk::audit {\n"
                     "const char* RulesDigest() { return \"${all}\"; }\n"
                     "}\n")
