#pragma once

/// The CPU runtime times a program's own code, for its timeline. Between a call with true and one with false, this
/// thread's time is not the program's. Such pairs may nest.
extern "C" void __cudaPauseHostClock(bool is_paused);
