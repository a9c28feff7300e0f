// Throng for C++20: the C API, with objects that destroy themselves, spans and typed components.
// It works with exceptions and without.

#pragma once

#include "throng/components.hpp"
