levada_module(compat_kettle levada_compat pugixml::pugixml)
