/* How threads reach a loop that may be asleep, or being destroyed: core/doorbell.hpp, core/arrivals.hpp,
 * core/inbox.hpp and threads/route.hpp. Each statement is one atomic access. The model is sequentially consistent;
 * the code has read-modify-writes with acquire and release wherever it relies on that.
 *
 * A lost wake-up leaves the loop blocked for good, which spin reports as an invalid end state. Each BREAK_
 * macro puts in one fault that the check must find. */

#define THREADS 2
#define POSTS 2

/* The doorbell's one word: a set of routes that have rung, or the mark that the loop sleeps. */
#define ASLEEP 128
byte bell = 0;
bit woken = 0;            /* the poller's wake-up */

byte letters[THREADS];    /* in each route */
bit ringing[THREADS];     /* the route is in the bell, or about to be */

byte visitors = 0;        /* the gate */
bit closed = 0;
bit destroyed = 0;
byte delivered = 0;

inline ring(route) {
  do
  :: seen = bell;
     assert(!destroyed);
     assert((seen & (1 << route)) == 0);   /* an arrival must never be in the stack twice */
     if
     :: atomic { bell == seen -> bell = (seen & ~ASLEEP) | (1 << route) }; break
     :: atomic { bell != seen -> skip }
     fi
  od;
#ifndef BREAK_NO_WAKE
  if
  :: seen == ASLEEP -> assert(!destroyed); woken = 1
  :: else
  fi
#endif
}

inline announce(route) {
  atomic { was = ringing[route]; ringing[route] = 1 };
  if
  :: !was ->
     atomic { visitors++; was = closed };
     if
     :: !was -> ring(route)
     :: else
     fi;
     visitors--
  :: else
  fi
}

active [THREADS] proctype poster() {
  byte posted, seen;
  bit was;
  for (posted : 1 .. POSTS) {
#ifdef BREAK_FLAG_BEFORE_LETTER
    announce(_pid);
    letters[_pid]++
#else
    letters[_pid]++;
    announce(_pid)
#endif
  }
}

/* A slice of what was taken from the bell, which here is one arrival. */
inline deliver_some() {
  for (route : 0 .. THREADS - 1) {
    if
    :: rung & (1 << route) ->
       rung = rung & ~(1 << route);
#ifdef BREAK_COUNT_BEFORE_FLAG
       count = letters[route];
       ringing[route] = 0;
#else
       ringing[route] = 0;
       count = letters[route];
#endif
       atomic { letters[route] = letters[route] - count; delivered = delivered + count };
       break
    :: else
    fi
  }
}

inline sleep_unless_rung() {
#ifdef BREAK_SLEEP_WITHOUT_LOOKING
  bell = ASLEEP; may_sleep = 1;
#else
  atomic { may_sleep = (bell == 0); bell = (may_sleep -> ASLEEP : bell) };
#endif
  if
  :: may_sleep ->
     if
     :: true -> woken; woken = 0   /* for as long as it takes */
     :: true                       /* a timer, a descriptor or a signal ends the wait */
     fi;
     atomic { bell = (bell == ASLEEP -> 0 : bell) }
  :: else
  fi
}

active proctype loop() {
  byte rung, route, count;
  bit may_sleep;
  do
  :: delivered < THREADS * POSTS ->
#ifdef BREAK_SLEEP_WITH_SOME_LEFT
     sleep_unless_rung();
#else
     if
     :: rung == 0 -> sleep_unless_rung()
     :: else
     fi;
#endif
     if
     :: rung == 0 -> atomic { rung = bell; bell = 0 }
     :: else
     fi;
     deliver_some()
  :: break   /* it may be destroyed between any two steps */
  od;
  closed = 1;
#ifndef BREAK_CLOSE_WITHOUT_WAITING
  visitors == 0;
#endif
  destroyed = 1;
  assert(delivered <= THREADS * POSTS)
}
