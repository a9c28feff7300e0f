// Throng for C++20: the C API with RAII objects, spans and typed components. It works with or without
// exceptions.

#pragma once

#include "throng/components.hpp"
