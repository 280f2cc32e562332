levada_module(compat_kettle levada_compat levada_model pugixml::pugixml)
