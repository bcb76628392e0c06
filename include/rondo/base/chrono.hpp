#pragma once

// Durations, time points, clocks and their literals. The rest of <chrono> is calendars, time zones and
// formatting, and takes longer to compile than all of Rondo's declarations. So where libstdc++ keeps the two
// apart, this takes the half that its <mutex> and <thread> take.

#include <version>

#if defined(__GLIBCXX__) && __has_include(<bits/chrono.h>)
#include <bits/chrono.h>
#else
#include <chrono>
#endif
