levada_module(base fmt::fmt spdlog::spdlog)
