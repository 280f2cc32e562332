levada_module(model levada_base Arrow::arrow_shared xxhash)
