levada_module(model levada_base Arrow::arrow_shared xxhash)
target_link_libraries(levada_model PRIVATE re2::re2 utf8proc)
